package mcts.client;

import java.util.Collections;

/** One run of a simulator, steered turn by turn until enough has been seen. */
abstract class Run implements Decider {
  /** The answer that ends a run. */
  static final int ENOUGH = -1;

  /** Leaves an event loop. It is no Exception, so that the simulator's handlers let it pass. */
  private static final class Enough extends Error {
    private static final long serialVersionUID = 1;

    Enough() {
      super("the search has seen enough of this run", null, false, false);
    }
  }

  private double carried; // by turns without actions, to the next decision or the end
  private boolean over;
  private RuntimeException fault;

  /** Returns the index of the action to take, or ENOUGH. The last turn of a run has no actions. */
  abstract int steer(Turn turn, double reward);

  final void play(Simulator simulator, long seed) throws Exception {
    double last = 0;
    try {
      last = simulator.run(seed, this);
    } catch (Exception | Enough thrown) {
      if (!over) { // otherwise it is Enough, perhaps wrapped by reflection or by Jython
        throw thrown;
      }
    }
    if (fault != null) {
      throw fault;
    }
    if (!over) {
      steer(new Turn(Collections.emptyList(), last, null, null), carried + last);
    }
  }

  @Override
  public final Object choose(Turn turn) {
    if (!over && turn.actions.isEmpty()) {
      carried += turn.reward;
      return null;
    }
    int index = ENOUGH;
    try {
      index = over ? ENOUGH : steer(turn, turn.reward + carried);
    } catch (RuntimeException thrown) {
      fault = thrown;
    }
    carried = 0;
    if (index == ENOUGH) {
      over = true;
      throw new Enough();
    }
    return turn.actions.get(index);
  }
}
