package mcts.client;

/** A model that can be run again from a seed. It need not be able to copy its state. */
public interface Simulator {
  /**
   * Clears all state, runs from the start to the end, and returns the reward earned since the last
   * turn. The same seed and decisions must give the same run.
   */
  double run(long seed, Decider decider) throws Exception;

  /** The weight of a reward one decision later. */
  default double discount() {
    return 1;
  }

  /** How many players there are, in case the first turns do not show it. */
  default int players() {
    return 1;
  }

  /** The least and the most that a whole run can earn, or null if that is not known. */
  default double[] returnRange() {
    return null;
  }

  /** The most decisions to look ahead, or 0 for no limit. It never ends an episode. */
  default int horizon() {
    return 0;
  }
}
