"""The reference simulators, the sortie scheduler, and bridges to other libraries."""

from mcts_server import hookimpl


@hookimpl
def mcts_simulators() -> dict[str, str]:
    return {
        "air_defence": "mcts_plugins.air_defence:AirDefence",
        "company": "mcts_plugins.company:Company",
        "connect_four": "mcts_plugins.connect_four:ConnectFour",
        "firefight": "mcts_plugins.firefight:Firefight",
        "grenadier": "mcts_plugins.grenadier:Grenadier",
        "gymnasium": "mcts_plugins.bridges:gymnasium_simulator",
        "lattice": "mcts_plugins.lattice:Lattice",
        "open_spiel": "mcts_plugins.bridges:open_spiel_simulator",
        "outpost": "mcts_plugins.outpost:Outpost",
        "rocksample": "mcts_plugins.rocksample:RockSample",
        "skirmish": "mcts_plugins.skirmish:Skirmish",
        "tic_tac_toe": "mcts_plugins.tic_tac_toe:TicTacToe",
        "tiger": "mcts_plugins.tiger:Tiger",
    }


@hookimpl
def mcts_samplers() -> dict[str, str]:
    return {name: f"mcts_server.engagement.samplers:{name}" for name in ("box", "together")}


@hookimpl
def mcts_rules() -> dict[str, str]:
    return {
        "breakpoints": "mcts_server.engagement.rules.breakpoints:Breakpoints",
        "digging_in": "mcts_server.engagement.rules.digging_in:DiggingIn",
        "smoke": "mcts_server.engagement.rules.smoke:SmokeScreens",
        "suppression": "mcts_server.engagement.rules.suppression:Suppression",
    }


@hookimpl
def mcts_tasks() -> dict[str, str]:
    return {"schedule": "mcts_plugins.sorties.task:SCHEDULE"}
