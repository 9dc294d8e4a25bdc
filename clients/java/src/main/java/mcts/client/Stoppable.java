package mcts.client;

/** A simulator that can end a run early, so that nothing need be thrown through its event loop. */
public interface Stoppable extends Simulator {
  /**
   * Makes {@link #run} return soon, as Simkit's {@code Schedule.stopSimulation()} does. It is
   * called from inside {@link Decider#choose}, and what the run does afterwards is ignored.
   */
  void stop();
}
