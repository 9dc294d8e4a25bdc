package mcts.client;

/** What a simulator asks at each decision. */
public interface Decider {
  /**
   * Returns the action to take, which is one of {@code turn.actions}.
   *
   * <p>When a search has seen enough of a run, this calls {@link Stoppable#stop}. If the simulator
   * has none, it throws an {@link Error} to leave the event loop; let that pass.
   */
  Object choose(Turn turn);
}
