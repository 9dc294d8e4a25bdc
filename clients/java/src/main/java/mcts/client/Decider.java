package mcts.client;

/** What a simulator asks at each decision. */
public interface Decider {
  /**
   * Returns the action to take, which is one of {@code turn.actions}.
   *
   * <p>When a search has seen enough of a run, this throws an {@link Error} to leave the event loop.
   * Let it pass.
   */
  Object choose(Turn turn);
}
