package mcts.client;

import java.util.Collections;
import java.util.List;
import mcts.v1.Start;

/** The point of a run that a seed and a list of decisions reach, and how to search from there. */
public final class Replay {
  final Copies copies;
  final Start.Builder start = Start.newBuilder();
  Watch watch = progress -> false;
  mcts.v1.Turn live; // the turn that the copies must reach, or null

  public Replay(Copies copies, long seed, List<?> history) {
    this.copies = copies;
    start.setSeed(seed).addAllHistory(Json.each(history)).setCopies(copies.size());
  }

  /** The point that a live run is at. Its history is already JSON. */
  static Replay advising(Copies copies, long seed, List<String> history, mcts.v1.Turn live) {
    Replay replay = new Replay(copies, seed, Collections.emptyList());
    replay.start.addAllHistory(history);
    replay.live = live;
    return replay;
  }

  /** Looks this far ahead, by the time of the turns. */
  public Replay lookaheadTime(double duration) {
    start.setLookaheadTime(duration);
    return this;
  }

  /** Searches only the next few decisions, and leaves the rest to the script. */
  public Replay decisions(int count) {
    start.setDecisions(count);
    return this;
  }

  /** Searches the one future that the seed fixes, as though it were known. */
  public Replay hindsight() {
    start.setHindsight(true);
    return this;
  }

  /** Takes the simulator to hang once it has been silent for this long. */
  public Replay patience(double seconds) {
    start.setPatienceSeconds(seconds);
    return this;
  }

  /** Follows the work, and may stop it. */
  public Replay watch(Watch watch) {
    this.watch = watch;
    return this;
  }
}
