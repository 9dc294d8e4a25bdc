package mcts.client;

/**
 * A simulator whose future can be redrawn. Any other is searched over the seeds whose turns match
 * its history, which grow rare as the history grows.
 */
public interface Reseedable extends Simulator {
  /**
   * Replaces every random stream, and redraws whatever the decision-maker has not seen. It is called
   * from inside {@link Decider#choose}.
   */
  void reseed(long seed);
}
