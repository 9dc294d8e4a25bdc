package mcts.client;

import com.google.protobuf.TextFormat;
import java.util.ArrayList;
import java.util.List;

/** Takes the actions of a history, and perhaps goes on a little by the script. */
final class Recording extends Run {
  static final String STRAY =
      "Draw every random number from the seed, and clear all state when a run starts";

  /** Those before the present, unless there are snapshots; the present; and any after it. */
  final List<mcts.v1.Turn> turns = new ArrayList<>();

  final List<Integer> taken = new ArrayList<>(); // the index of the action at each
  int present; // its place in turns
  Checkpoint checkpoint; // at the present
  int steps;

  private final List<String> history;
  private final int probe;
  private int step;

  /** Begins at step {@code known}, which {@code start} stands for, if there is one. */
  Recording(Simulator simulator, List<String> history, int known, Checkpoint start, int probe) {
    super(simulator, start);
    this.history = history;
    this.probe = probe;
    step = start == null ? 0 : known;
  }

  @Override
  int steer(Turn turn) {
    boolean restorable = simulator instanceof Restorable;
    if (step == history.size()) {
      present = turns.size();
      if (restorable && !turn.actions.isEmpty()) {
        checkpoint = new Checkpoint(((Restorable) simulator).snapshot(), turn);
      }
    }
    int index = step < history.size() ? recorded(turn) : probed(turn);
    if (step >= history.size() || !restorable) {
      turns.add(turn.message());
      taken.add(index);
    }
    step++;
    steps += index == ENOUGH ? 0 : 1;
    return index;
  }

  private int recorded(Turn turn) {
    int index = turn.indexOf(history.get(step));
    if (index < 0) {
      String there =
          turn.actions.isEmpty() ? "the run is over" : "the actions there are " + turn.actions;
      throw new IllegalArgumentException(
          "step " + step + " of the history is " + history.get(step) + ", but " + there);
    }
    return index;
  }

  private int probed(Turn turn) {
    int ahead = step - history.size();
    if (turn.actions.isEmpty() || ahead >= probe) {
      return ENOUGH;
    }
    return turn.scripted == null ? ahead % turn.actions.size() : turn.scriptedIndex();
  }

  /** Checks that this run, whose turns begin at step {@code first}, repeats an earlier one. */
  void requireRepeatOf(Recording earlier, int first, String advice) {
    for (int at = 0; at < Math.min(turns.size(), earlier.turns.size()); at++) {
      requireSame(turns.get(at), earlier.turns.get(at), first + at, advice);
    }
  }

  static void requireSame(mcts.v1.Turn turn, mcts.v1.Turn earlier, int step, String advice) {
    if (!turn.equals(earlier)) {
      throw new IllegalStateException(
          String.format(
              "the simulator does not repeat itself: at step %d, with the same seed and decisions,"
                  + " the turn was (%s) and is now (%s). %s",
              step, brief(earlier), brief(turn), advice));
    }
  }

  static String brief(mcts.v1.Turn turn) {
    return TextFormat.shortDebugString(turn).replace("\\\"", "'");
  }
}
