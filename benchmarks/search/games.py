"""Plain Python simulators, as a user would write them. Every search is given the same code."""

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


class TicTacToe:
    def initial_state(self, rng):
        return (None,) * 9, 0, False

    def player(self, state):
        return state[1]

    def actions(self, state):
        return [] if state[2] else [cell for cell, mark in enumerate(state[0]) if mark is None]

    def step(self, state, action, rng):
        board, turn, _ = state
        board = (*board[:action], turn, *board[action + 1 :])
        won = any(board[a] == board[b] == board[c] == turn for a, b, c in LINES)
        rewards = ((1.0, -1.0), (-1.0, 1.0))[turn] if won else (0.0, 0.0)
        return (board, 1 - turn, won), rewards


class ConnectFour:
    def initial_state(self, rng):
        return ((),) * 7, 0, False

    def player(self, state):
        return state[1]

    def actions(self, state):
        return [] if state[2] else [x for x, column in enumerate(state[0]) if len(column) < 6]

    def step(self, state, action, rng):
        columns, turn, _ = state
        columns = (*columns[:action], (*columns[action], turn), *columns[action + 1 :])
        won = False
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            run = 1
            for way in (1, -1):
                x, y = action + way * dx, len(columns[action]) - 1 + way * dy
                while 0 <= x < 7 and 0 <= y < len(columns[x]) and columns[x][y] == turn:
                    run, x, y = run + 1, x + way * dx, y + way * dy
            won = won or run >= 4
        rewards = ((1.0, -1.0), (-1.0, 1.0))[turn] if won else (0.0, 0.0)
        return (columns, 1 - turn, won), rewards


class Tiger:
    discount, horizon = 0.95, 20

    def initial_state(self, rng):
        return int(rng.random() < 0.5), None

    def actions(self, state):
        return 0, 1, "listen"

    def step(self, state, action, rng):
        tiger = state[0]
        if action == "listen":
            return (tiger, tiger if rng.random() < 0.85 else 1 - tiger), -1.0
        return (int(rng.random() < 0.5), None), -100.0 if action == tiger else 10.0

    def observe(self, state, player):
        return state[1]
