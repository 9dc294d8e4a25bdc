package mcts.client;

/** One run of a simulator, steered turn by turn until enough has been seen. */
abstract class Run implements Decider {
  /** The answer that ends a run. */
  static final int ENOUGH = -1;

  /** The most steps in a run without a horizon. */
  static final int MOST_STEPS = 100_000;

  /** A simulator's snapshot, and the turn at which it was taken. */
  static final class Checkpoint {
    final Object snapshot;
    final Turn turn;

    Checkpoint(Object snapshot, Turn turn) {
      this.snapshot = snapshot;
      this.turn = turn;
    }
  }

  /** Leaves an event loop that cannot be stopped. Handlers of Exception let it pass. */
  private static final class Enough extends Error {
    private static final long serialVersionUID = 1;

    Enough() {
      super("the search has seen enough of this run", null, false, false);
    }
  }

  final Simulator simulator;
  private final Rewards rewards = new Rewards();
  private Checkpoint start;
  private boolean over;
  private int askedSince;
  private RuntimeException fault;

  /** Whether the run was ended by throwing through the simulator. */
  boolean thrown;

  /** Whether the simulator got as far as a turn. */
  boolean asked;

  /** A run from a checkpoint, or from the start if that is null. */
  Run(Simulator simulator, Checkpoint start) {
    this.simulator = simulator;
    this.start = start;
  }

  /** Returns the index of the action to take, or ENOUGH. The last turn of a run has no actions. */
  abstract int steer(Turn turn);

  final void play(long seed) throws Exception {
    double last = 0;
    try {
      last = simulator.run(seed, this);
    } catch (Exception | Enough caught) {
      if (!thrown) { // otherwise it is Enough, perhaps wrapped by reflection or by Jython
        throw caught;
      }
    }
    if (fault != null) {
      throw fault;
    }
    if (!over) {
      steer(rewards.end(last));
    }
  }

  @Override
  public final Object choose(Turn given) {
    asked = true;
    Turn turn = given;
    try {
      if (!over) {
        turn = rewards.decision(given);
        if (turn == null) {
          return null;
        }
        if (start != null) {
          ((Restorable) simulator).restore(start.snapshot);
          turn = start.turn;
          start = null;
        }
        int index = steer(turn);
        if (index != ENOUGH) {
          return turn.actions.get(index);
        }
      }
    } catch (RuntimeException caught) { // it is thrown again outside the simulator's loop
      fault = caught;
    }
    over = true;
    return stop(turn);
  }

  /** Has the simulator end its run, and gives it something legal to do until it has. */
  private Object stop(Turn turn) {
    if (++askedSince > MOST_STEPS) {
      fault = new IllegalStateException("the simulator's stop() did not end its run");
    } else if (simulator instanceof Stoppable) {
      ((Stoppable) simulator).stop();
      return turn.scripted != null || turn.actions.isEmpty() ? turn.scripted : turn.actions.get(0);
    }
    thrown = true;
    throw new Enough();
  }
}
