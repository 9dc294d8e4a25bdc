package mcts.client;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import mcts.v1.Job;
import mcts.v1.Mode;
import mcts.v1.Mover;
import mcts.v1.Opening;
import mcts.v1.Trajectory;

/** One job: reaches the present, follows a plan, and rolls out. search.proto has each step. */
final class Rollout extends Run {
  private static final int ACTIONS_HASH = 0, OBSERVATION_HASH = 1, ACTION = 2, RESEED = 3;
  private static final int FIRST = 4, COUNT = 5, ENTRY = 6;

  /** It has no turns if the run did not match the opened one. */
  final Trajectory.Builder trajectory = Trajectory.newBuilder();

  private final Job job;
  private final Opening opening;
  private final Recording opened;
  private final Map<Integer, String> recalled = new HashMap<>(); // each player's last hash and action
  private int repeated;
  private int steps = -1; // 0 at the present
  private int decisions;
  private double deadline;
  private double lastTime;
  private boolean planned = true;
  private int firstChild;
  private int children;
  private boolean joining = true; // the rollout is still within the joint action that it began in
  private int part;
  private long dice;
  private double weight = 1;
  private double[] tail;

  Rollout(Simulator simulator, Opening opening, Recording opened, Job job) {
    super(simulator, job.getMode() == Mode.MODE_MATCH ? null : opened.checkpoint);
    this.job = job;
    this.opening = opening;
    this.opened = opened;
    children = job.getPlanCount() > 0 ? 1 : 0;
    dice = job.getDice();
    tail = new double[opening.getPlayers()];
  }

  /** The steps that it took to reach the present. */
  int repeated() {
    return repeated;
  }

  @Override
  int steer(Turn given) {
    Turn turn = given;
    if (steps < 0) {
      if (opened.checkpoint == null && !repeats(turn.message())) {
        return ENOUGH;
      } else if (repeated < opened.present) {
        int index = opened.taken.get(repeated);
        String action = opened.turns.get(repeated++).getActions(index);
        return job.getMode() == Mode.MODE_MATCH ? turn.indexOf(action) : index;
      } else if (job.getMode() == Mode.MODE_RESEED) {
        ((Reseedable) simulator).reseed(job.getSeed());
      }
      lastTime = job.getDuration() > 0 ? timeOf(turn) : 0;
      deadline = lastTime + job.getDuration();
    } else {
      turn = job.getDuration() > 0 ? untilDeadline(turn) : turn;
      earn(turn);
    }
    steps++;
    boolean atHorizon = job.getHorizon() > 0 && decisions >= job.getHorizon();
    int width = atHorizon ? 0 : turn.actions.size();
    int index = planned ? follow(turn, width) : ENOUGH;
    if (planned) {
      return index;
    }
    return width == 0 || isEstimated(turn) ? finish(turn) : rollOut(turn);
  }

  private boolean repeats(mcts.v1.Turn turn) {
    mcts.v1.Turn earlier = opened.turns.get(repeated);
    if (job.getMode() != Mode.MODE_MATCH) {
      Recording.requireSame(turn, earlier, repeated, Recording.STRAY);
    }
    int mover = turn.getMover().getPlayer();
    if (mover != earlier.getMover().getPlayer()) {
      return false;
    } else if (mover != opening.getTurns(0).getMover().getPlayer()) { // what another sees is secret
      return turn.getActionsList().contains(earlier.getActions(opened.taken.get(repeated)));
    }
    return turn.getObservation().equals(earlier.getObservation())
        && turn.getActionsList().equals(earlier.getActionsList());
  }

  /** The turn, or the end of the run if it comes after the job's duration. */
  private Turn untilDeadline(Turn turn) {
    if (turn.actions.isEmpty() && Double.isNaN(turn.time)) {
      return turn;
    }
    double before = lastTime;
    lastTime = timeOf(turn);
    if (turn.mover.getPending() || lastTime < deadline) {
      return turn;
    } else if (isEstimated(turn)) {
      return turn.last(Rewards.sum(turn.rewards, opening.getDiscount(), turn.values));
    }
    double share = before < deadline ? (deadline - before) / (lastTime - before) : 0;
    return turn.last(Rewards.sum(new double[1], share, turn.rewards));
  }

  private static double timeOf(Turn turn) {
    if (Double.isNaN(turn.time)) {
      throw new IllegalStateException(
          "a look-ahead in time needs the clock in every turn: call withTime");
    }
    return turn.time;
  }

  private void earn(Turn turn) {
    double[] rewards = Rewards.perPlayer(turn.rewards, tail.length);
    boolean whole = !turn.mover.getPending();
    decisions += whole ? 1 : 0;
    if (planned) {
      for (double reward : rewards) {
        trajectory.addRewards(reward);
      }
    } else {
      tail = Rewards.sum(tail, weight, rewards);
      weight *= whole ? opening.getDiscount() : 1;
    }
  }

  private int follow(Turn turn, int width) {
    String observation = // a checkpoint's may have changed since it was taken
        steps == 0 ? opening.getTurns(0).getObservation() : Json.of(turn.observation);
    long actionsHash = Json.hash(Json.of(turn.actions));
    int mover = turn.mover.getPlayer();
    if (opening.getPlayers() > 1) { // the plan branches on what the mover knows
      observation = Arrays.asList(mover, steps, recalled.get(mover), actionsHash) + observation;
    }
    long observationHash = Json.hash(observation);
    trajectory.addTurns(actionsHash).addTurns(observationHash).addTurns(width);
    trajectory.addTurns(width > 0 ? turn.scriptedIndex() : -1);
    trajectory.addMovers(width > 0 ? turn.mover : turn.mover.toBuilder().clearPriors().build());
    for (int entry = firstChild; width > 0 && entry < firstChild + children; entry++) {
      long wanted = field(entry, OBSERVATION_HASH);
      boolean matches =
          field(entry, ACTIONS_HASH) == actionsHash && (wanted == observationHash || wanted == 0);
      if (steps == 0 || matches) {
        if (field(entry, RESEED) != 0) {
          ((Reseedable) simulator).reseed(field(entry, RESEED));
        }
        firstChild = (int) field(entry, FIRST);
        children = (int) field(entry, COUNT);
        trajectory.addTurns(field(entry, ACTION));
        recalled.put(mover, observationHash + " " + field(entry, ACTION));
        return (int) field(entry, ACTION);
      }
    }
    planned = false;
    trajectory.addTurns(-1).addAllActions(Json.each(turn.actions.subList(0, width)));
    return ENOUGH;
  }

  private long field(int entry, int field) {
    return job.getPlan(ENTRY * entry + field);
  }

  private boolean isEstimated(Turn turn) {
    return job.getEstimates()
        && turn.values != null
        && !turn.mover.getPending()
        && !turn.actions.isEmpty();
  }

  private int rollOut(Turn turn) {
    if (steps > MOST_STEPS + (long) job.getHorizon()) {
      throw new IllegalStateException(
          "a run has not ended after " + MOST_STEPS + " steps: a search of it needs a horizon");
    }
    joining &= turn.mover.getPending();
    int index = joining && part < job.getPartsCount() ? turn.indexOf(job.getParts(part++)) : -1;
    index = index >= 0 ? index : byPolicy(turn);
    if (joining && job.getListsParts()) {
      trajectory.addParts(turn.message().toBuilder().setScripted(Json.of(turn.actions.get(index))));
    }
    return index;
  }

  private int byPolicy(Turn turn) {
    if (job.getScripted() && turn.scripted != null) {
      return turn.scriptedIndex();
    }
    dice = dice * 48_271 % Integer.MAX_VALUE;
    return (int) (dice % turn.actions.size());
  }

  private int finish(Turn turn) {
    if (isEstimated(turn)) {
      tail = Rewards.sum(tail, weight, Rewards.perPlayer(turn.values, tail.length));
    }
    trajectory.setSteps(steps).putAllMeasures(turn.measures).setTail(tail[0]);
    for (int player = 0; tail.length > 1 && player < tail.length; player++) {
      trajectory.addTails(tail[player]);
    }
    List<Mover> movers = trajectory.getMoversList();
    if (movers.stream().allMatch(Mover.getDefaultInstance()::equals)) {
      trajectory.clearMovers();
    }
    return ENOUGH;
  }
}
