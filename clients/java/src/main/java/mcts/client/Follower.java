package mcts.client;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import mcts.v1.Job;
import mcts.v1.Mode;
import mcts.v1.Opening;
import mcts.v1.Range;
import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;
import mcts.v1.Trajectories;
import mcts.v1.Trajectory;

/** A copy in this JVM. It opens a run, proves once that runs repeat, and does the server's jobs. */
final class Follower implements Copy {
  private static final int REVISION = 2; // of the protocol
  private static final int PROBED_STEPS = 100; // past the present, to show any stray randomness
  private static final double NEGLIGIBLE = 1e-6; // the discounted weight at which a run ends
  private static final String INCOMPLETE =
      "A snapshot must hold all state, the random generators' too, and share none of it with the"
          + " simulator, before or after restore";

  private final Simulator simulator;
  private final AtomicInteger abandonments = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private boolean proven;
  private int players = 1;
  private boolean joint;
  private boolean thrownThrough; // the last run
  private long steps;
  private long seed;
  private List<String> history;
  private Recording opened; // or null
  private Opening opening;

  Follower(Simulator simulator) {
    this.simulator = simulator;
  }

  @Override
  public synchronized SearchRequest answer(SearchResponse question) throws Exception {
    if (question.hasOpen()) {
      List<String> actions = new ArrayList<>(question.getOpen().getHistoryList());
      Opening answer = open(question.getOpen().getSeed(), actions);
      return SearchRequest.newBuilder().setOpening(answer).build();
    }
    int before = abandonments.get();
    Trajectories.Builder done = Trajectories.newBuilder();
    for (Job job : question.getJobs().getJobsList()) {
      done.addTrajectories(run(job, before));
    }
    return SearchRequest.newBuilder().setTrajectories(done).build();
  }

  /** A thread cannot be ended, so the run in hand goes on. No other is begun. */
  @Override
  public void abandon() {
    abandonments.incrementAndGet();
  }

  @Override
  public void close() {
    abandon();
    try {
      if (simulator instanceof AutoCloseable && !closed.getAndSet(true)) {
        ((AutoCloseable) simulator).close();
      }
    } catch (Exception thrown) {
      thrown.printStackTrace(); // the other copies must still be closed
    }
  }

  private Opening open(long newSeed, List<String> actions) throws Exception {
    Recording last = opened;
    int known = last != null && newSeed == seed ? history.size() : -1;
    boolean onward =
        known >= 0 && known <= actions.size() && actions.subList(0, known).equals(history);
    if (onward && known == actions.size()) {
      return opening.toBuilder().clearSteps().build();
    }
    opened = null;
    seed = newSeed;
    history = actions;
    steps = 0;
    opened = proven ? record(history, known, onward ? last.checkpoint : null, 0) : prove();
    boolean observed = false;
    for (mcts.v1.Turn turn : opened.turns) {
      players = Math.max(players, turn.getMover().getPlayer() + 1);
      players = Math.max(players, turn.getRewardsCount());
      joint |= turn.getMover().getPending();
    }
    for (mcts.v1.Turn turn : opened.turns.subList(0, opened.present + 1)) {
      observed |= !turn.getObservation().equals("null");
    }
    opening =
        Opening.newBuilder()
            .addTurns(opened.turns.get(opened.present))
            .setReseeds(simulator instanceof Reseedable)
            .setDiscount(simulator.discount())
            .setHorizon(horizon())
            .setRevision(REVISION)
            .setPlayers(Math.max(players, simulator.players()))
            .setJoint(joint)
            .setObserved(observed)
            .setSteps(steps)
            .build();
    double[] ends = simulator.returnRange();
    if (ends != null) {
      Range range = Range.newBuilder().setLeast(ends[0]).setMost(ends[1]).build();
      opening = opening.toBuilder().putRanges("return", range).build();
    }
    return opening;
  }

  private int horizon() {
    if (simulator.horizon() > 0 || simulator.discount() >= 1) {
      return simulator.horizon();
    }
    double fading = Math.ceil(Math.log(NEGLIGIBLE) / Math.log(simulator.discount()));
    return (int) Math.max(1, Math.min(fading, Run.MOST_STEPS));
  }

  /** Records the run and a little more, and checks that it comes out the same again. */
  private Recording prove() throws Exception {
    Recording first = record(history, 0, null, PROBED_STEPS);
    if (simulator instanceof Restorable) { // the history is never repeated: its start stands for it
      List<String> none = Collections.emptyList();
      Recording start = record(none, 0, null, PROBED_STEPS);
      record(none, 0, null, PROBED_STEPS).requireRepeatOf(start, 0, Recording.STRAY);
      for (int i = 0; i < 2; i++) { // the second shows whether the first spoilt the snapshot
        record(history, history.size(), first.checkpoint, PROBED_STEPS)
            .requireRepeatOf(first, history.size(), INCOMPLETE);
      }
    } else {
      record(history, 0, null, PROBED_STEPS).requireRepeatOf(first, 0, Recording.STRAY);
    }
    proven = true;
    return first;
  }

  private Recording record(List<String> actions, int known, Run.Checkpoint start, int probe)
      throws Exception {
    Recording recording = new Recording(simulator, actions, known, start, probe);
    play(recording, seed);
    steps += recording.steps;
    return recording;
  }

  private Trajectory run(Job job, int abandonedBefore) throws Exception {
    boolean matching = job.getMode() == Mode.MODE_MATCH;
    long repeated = 0;
    for (int tried = 0; tried < (matching ? job.getTries() : 1); tried++) {
      if (abandonments.get() != abandonedBefore) {
        throw new CancellationException("the search has ended");
      }
      Rollout run = new Rollout(simulator, opening, opened, job);
      play(run, matching ? (job.getSeed() + (long) tried) % (1L << 31) : seed);
      repeated += run.repeated();
      if (run.trajectory.getTurnsCount() > 0) {
        return run.trajectory.setTried(tried + 1).setRepeated(repeated).build();
      }
    }
    return Trajectory.newBuilder().setTried(job.getTries()).setRepeated(repeated).build();
  }

  private void play(Run run, long from) throws Exception {
    try {
      run.play(from);
    } catch (Exception failure) {
      if (thrownThrough && !run.asked) {
        throw new IllegalStateException(
            "a run could not start after the last was ended by throwing through it. Implement"
                + " Stoppable, and nothing is thrown. The simulator threw " + failure,
            failure);
      }
      throw failure;
    } finally {
      thrownThrough = run.thrown;
    }
  }
}
