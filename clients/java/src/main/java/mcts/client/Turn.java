package mcts.client;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import mcts.v1.Decision;
import mcts.v1.Mover;

/**
 * A decision point. Actions and observations are JSON values: null, strings, numbers, booleans, and
 * arrays, lists and maps of those. Each {@code with} method returns a changed copy.
 */
public final class Turn {
  /** The legal actions. A turn without any only reports its reward and measures. */
  public final List<Object> actions;

  /** Earned since the turn before, by the first player. */
  public final double reward;

  /** What the player to move sees, or null. */
  public final Object observation;

  /** The simulator's own choice, which drives rollouts; or null if it has none. */
  public final Object scripted;

  final double[] rewards;
  double[] values; // or null
  Mover mover = Mover.getDefaultInstance();
  Map<String, Double> measures = Collections.emptyMap();
  double time = Double.NaN;

  public Turn(List<?> actions, double reward, Object observation, Object scripted) {
    this.actions = Collections.unmodifiableList(new ArrayList<Object>(actions));
    this.reward = reward;
    this.rewards = new double[] {reward};
    this.observation = observation;
    this.scripted = scripted;
  }

  private Turn(Turn other, List<Object> actions, double[] rewards) {
    this.actions = actions;
    this.reward = rewards[0];
    this.rewards = rewards;
    observation = other.observation;
    scripted = other.scripted;
    values = other.values;
    mover = other.mover;
    measures = other.measures;
    time = other.time;
  }

  /** A turn without actions. Give one to {@code choose} to report measures at the end of a run. */
  public static Turn report(double reward) {
    return new Turn(Collections.emptyList(), reward, null, null);
  }

  /** One reward for each of several players. */
  public Turn withRewards(double... rewards) {
    return new Turn(this, actions, rewards.clone());
  }

  /** An estimate of the return from here, for each player, which replaces the rollout. */
  public Turn withValue(double... values) {
    Turn turn = withRewards(rewards);
    turn.values = values.clone();
    return turn;
  }

  /** One for each action; higher for a likelier one. */
  public Turn withPriors(double... priors) {
    Mover.Builder changed = mover.toBuilder().clearPriors();
    for (double prior : priors) {
      changed.addPriors(prior);
    }
    return withMover(changed);
  }

  /** Whether some parts of a joint action have been chosen, but not all. */
  public Turn withPending(boolean pending) {
    return withMover(mover.toBuilder().setPending(pending));
  }

  /** Who is to move, counted from 0. */
  public Turn withPlayer(int player) {
    return withMover(mover.toBuilder().setPlayer(player));
  }

  /** Totals, which are read from the last turn of a run. */
  public Turn withMeasures(Map<String, ? extends Number> totals) {
    Turn turn = withRewards(rewards);
    turn.measures = new TreeMap<>();
    totals.forEach((name, total) -> turn.measures.put(name, total.doubleValue()));
    return turn;
  }

  /** The time on the simulator's clock. */
  public Turn withTime(double time) {
    Turn turn = withRewards(rewards);
    turn.time = time;
    return turn;
  }

  /** The action that a search at this turn chose, or the first part of a joint action. */
  public Object chosen(Decision decision) {
    return actions.get(decision.getOptions(0).getIndex());
  }

  private Turn withMover(Mover.Builder changed) {
    Turn turn = withRewards(rewards);
    turn.mover = changed.build();
    return turn;
  }

  /** This turn as the end of a run. */
  Turn last(double[] rewards) {
    return new Turn(this, Collections.emptyList(), rewards);
  }

  /** The place of the scripted choice, or -1 if there is none. */
  int scriptedIndex() {
    if (scripted == null) {
      return -1;
    }
    int index = actions.indexOf(scripted);
    index = index >= 0 ? index : indexOf(Json.of(scripted));
    if (index < 0) {
      throw new IllegalStateException(
          "the scripted choice " + scripted + " is not among the actions " + actions);
    }
    return index;
  }

  /** The place of the action with this JSON, or -1. */
  int indexOf(String json) {
    return Json.each(actions).indexOf(json);
  }

  /** A copy that the simulator's later steps cannot change. */
  mcts.v1.Turn message() {
    mcts.v1.Turn.Builder message =
        mcts.v1.Turn.newBuilder()
            .addAllActions(Json.each(actions))
            .setReward(reward)
            .setObservation(Json.of(observation))
            .setScripted(Json.of(scripted))
            .setMover(mover)
            .putAllMeasures(measures);
    for (int player = 0; rewards.length > 1 && player < rewards.length; player++) {
      message.addRewards(rewards[player]);
    }
    for (int player = 0; values != null && player < values.length; player++) {
      message.addValues(values[player]);
    }
    return (Double.isNaN(time) ? message : message.setTime(time)).build();
  }
}
