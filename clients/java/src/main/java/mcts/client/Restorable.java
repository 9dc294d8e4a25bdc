package mcts.client;

/**
 * A simulator that can save its state, so that the history is not repeated for each run. Both
 * methods are called from inside {@link Decider#choose}.
 */
public interface Restorable extends Reseedable {
  /** A copy of all state, the random generators' too. */
  Object snapshot();

  /**
   * Goes back to a snapshot, which must stay as it is. It is called at a run's first decision, and
   * {@code choose} then returns the action for the turn at which the snapshot was taken.
   */
  void restore(Object snapshot);
}
