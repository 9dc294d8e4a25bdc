package mcts.client;

import java.util.ArrayList;
import java.util.List;
import mcts.v1.Job;
import mcts.v1.Mode;
import mcts.v1.Open;
import mcts.v1.Opening;
import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;
import mcts.v1.Trajectories;
import mcts.v1.Trajectory;

/** Does the server's jobs on a simulator in this JVM. search.proto describes each step. */
final class Follower implements Copy {
  private static final int MOST_STEPS = 100_000; // in a run without a horizon
  private static final int PROBED_STEPS = 100; // past the present, to show any stray randomness
  private static final double NEGLIGIBLE = 1e-6; // the discounted weight at which a run ends
  private static final int MENU = 0, SIGHT = 1, ACTION = 2, RESEED = 3, FIRST = 4, COUNT = 5;
  private static final int ENTRY = 6;

  private final Simulator simulator;
  private double discount;
  private int horizon;
  private long openedSeed;
  private List<mcts.v1.Turn> opened; // each turn up to the present
  private List<Integer> taken; // the index of the action at each

  Follower(Simulator simulator) {
    this.simulator = simulator;
  }

  @Override
  public synchronized SearchRequest answer(SearchResponse question) throws Exception {
    if (question.hasOpen()) {
      return SearchRequest.newBuilder().setOpening(open(question.getOpen())).build();
    }
    Trajectories.Builder done = Trajectories.newBuilder();
    for (Job job : question.getJobs().getJobsList()) {
      done.addTrajectories(run(job));
    }
    return SearchRequest.newBuilder().setTrajectories(done).build();
  }

  private Opening open(Open open) throws Exception {
    Recording first = new Recording(open.getHistoryList());
    Recording second = new Recording(open.getHistoryList());
    first.play(simulator, open.getSeed());
    second.play(simulator, open.getSeed());
    for (int step = 0; step < Math.min(first.turns.size(), second.turns.size()); step++) {
      requireSame(second.turns.get(step), first.turns.get(step), step);
    }
    openedSeed = open.getSeed();
    opened = first.turns.subList(0, open.getHistoryCount() + 1);
    taken = first.indices;
    discount = simulator.discount();
    horizon = simulator.horizon();
    if (horizon == 0 && discount < 1) {
      double fading = Math.ceil(Math.log(NEGLIGIBLE) / Math.log(discount));
      horizon = (int) Math.max(1, Math.min(fading, MOST_STEPS));
    }
    return Opening.newBuilder()
        .addAllTurns(opened)
        .setReseeds(simulator instanceof Reseedable)
        .setDiscount(discount)
        .setHorizon(horizon)
        .build();
  }

  private Trajectory run(Job job) throws Exception {
    boolean matching = job.getMode() == Mode.MODE_MATCH;
    for (int tried = 0; tried < (matching ? job.getTries() : 1); tried++) {
      Following run = new Following(job);
      run.play(simulator, matching ? (job.getSeed() + (long) tried) % (1L << 31) : openedSeed);
      if (run.trajectory.getTurnsCount() > 0) {
        return run.trajectory.setTried(tried + 1).build();
      }
    }
    return Trajectory.newBuilder().setTried(job.getTries()).build();
  }

  private static mcts.v1.Turn spelt(Turn turn, double reward) {
    return mcts.v1.Turn.newBuilder()
        .addAllActions(Json.each(turn.actions))
        .setReward(reward)
        .setObservation(Json.of(turn.observation))
        .setScripted(Json.of(turn.scripted))
        .build();
  }

  private static void requireSame(mcts.v1.Turn turn, mcts.v1.Turn earlier, int step) {
    if (!turn.equals(earlier)) {
      throw new IllegalStateException(
          String.format(
              "the simulator does not repeat itself: at step %d, with the same seed and decisions,"
                  + " the turn was %s and is now %s. Draw every random number from the seed, and"
                  + " clear all state when a run starts",
              step, brief(earlier), brief(turn)));
    }
  }

  private static String brief(mcts.v1.Turn turn) {
    return String.format(
        "(actions %s, reward %s, observation %s, scripted %s)",
        turn.getActionsList(), turn.getReward(), turn.getObservation(), turn.getScripted());
  }

  private static int scriptedIndex(Turn turn) {
    if (turn.scripted == null) {
      return -1;
    }
    int index = turn.actions.indexOf(turn.scripted);
    index = index >= 0 ? index : Json.each(turn.actions).indexOf(Json.of(turn.scripted));
    if (index < 0) {
      throw new IllegalStateException(
          "the scripted choice " + turn.scripted + " is not among the actions " + turn.actions);
    }
    return index;
  }

  /** Repeats a history, and goes on a little by the script. */
  private static final class Recording extends Run {
    final List<mcts.v1.Turn> turns = new ArrayList<>();
    final List<Integer> indices = new ArrayList<>();
    private final List<String> history;

    Recording(List<String> history) {
      this.history = history;
    }

    @Override
    int steer(Turn turn, double reward) {
      int step = turns.size();
      turns.add(spelt(turn, reward));
      int index;
      if (step < history.size()) {
        index = turns.get(step).getActionsList().indexOf(history.get(step));
        if (index < 0) {
          String there =
              turn.actions.isEmpty() ? "the run is over" : "the actions there are " + turn.actions;
          throw new IllegalArgumentException(
              "step " + step + " of the history is " + history.get(step) + ", but " + there);
        }
      } else if (turn.actions.isEmpty() || step >= history.size() + PROBED_STEPS) {
        return ENOUGH;
      } else {
        index = turn.scripted == null ? step % turn.actions.size() : scriptedIndex(turn);
      }
      indices.add(index);
      return index;
    }
  }

  /** Reaches the present, follows a plan, and rolls out from where it ends. */
  private final class Following extends Run {
    final Trajectory.Builder trajectory = Trajectory.newBuilder();
    private final Job job;
    private int step = -opened.size(); // 0 at the present
    private int firstChild;
    private int children;
    private boolean planned = true;
    private long dice;
    private double weight = 1;

    Following(Job job) {
      this.job = job;
      children = job.getPlanCount() > 0 ? 1 : 0;
      dice = job.getDice();
    }

    @Override
    int steer(Turn turn, double reward) {
      if (++step <= 0) {
        int past = opened.size() - 1 + step;
        if (!repeats(spelt(turn, reward), past)) {
          return ENOUGH;
        } else if (step < 0) {
          return taken.get(past);
        } else if (job.getMode() == Mode.MODE_RESEED) {
          ((Reseedable) simulator).reseed(job.getSeed());
        }
      } else if (!Double.isFinite(reward)) {
        throw new IllegalStateException("the reward " + step + " steps ahead is " + reward);
      } else if (planned) {
        trajectory.addRewards(reward);
      } else {
        trajectory.setTail(trajectory.getTail() + weight * reward);
        weight *= discount;
      }
      trajectory.setSteps(step);
      int count = horizon > 0 && step >= horizon ? 0 : turn.actions.size();
      int index = planned ? follow(turn, count) : ENOUGH;
      return planned || count == 0 ? index : rollOut(turn);
    }

    private boolean repeats(mcts.v1.Turn turn, int past) {
      mcts.v1.Turn earlier = opened.get(past);
      if (job.getMode() != Mode.MODE_MATCH) {
        requireSame(turn, earlier, past);
      }
      return turn.getObservation().equals(earlier.getObservation())
          && turn.getActionsList().equals(earlier.getActionsList());
    }

    private int follow(Turn turn, int count) {
      long menu = Json.hash(turn.actions);
      long sight = Json.hash(turn.observation);
      trajectory.addTurns(menu).addTurns(sight).addTurns(count);
      trajectory.addTurns(count > 0 ? scriptedIndex(turn) : -1);
      for (int entry = firstChild; count > 0 && entry < firstChild + children; entry++) {
        boolean seen = field(entry, SIGHT) == sight || field(entry, SIGHT) == 0;
        if (step == 0 || (field(entry, MENU) == menu && seen)) {
          if (field(entry, RESEED) != 0) {
            ((Reseedable) simulator).reseed(field(entry, RESEED));
          }
          firstChild = (int) field(entry, FIRST);
          children = (int) field(entry, COUNT);
          trajectory.addTurns(field(entry, ACTION));
          return (int) field(entry, ACTION);
        }
      }
      planned = false;
      trajectory.addTurns(-1).addAllActions(Json.each(turn.actions.subList(0, count)));
      return ENOUGH;
    }

    private long field(int entry, int field) {
      return job.getPlan(ENTRY * entry + field);
    }

    private int rollOut(Turn turn) {
      if (horizon == 0 && step > MOST_STEPS) {
        throw new IllegalStateException(
            "a run has not ended after " + MOST_STEPS + " steps: give the simulator a horizon");
      }
      if (job.getScripted() && turn.scripted != null) {
        return scriptedIndex(turn);
      }
      dice = dice * 48_271 % Integer.MAX_VALUE;
      return (int) (dice % turn.actions.size());
    }
  }
}
