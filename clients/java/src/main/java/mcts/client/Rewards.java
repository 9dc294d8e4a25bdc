package mcts.client;

import java.util.Arrays;

/** Carries what turns without actions report to the next decision, or to the end of the run. */
final class Rewards {
  private Turn held;

  /** The turn with any rewards held over, or null if it only reports. */
  Turn decision(Turn turn) {
    Turn whole = held == null ? turn : turn.withRewards(sum(held.rewards, 1, turn.rewards));
    held = whole.actions.isEmpty() ? whole : null;
    return held == null ? whole : null;
  }

  /** The last turn of a run, given what {@code run} returned. */
  Turn end(double last) {
    return held == null ? Turn.report(last) : held.last(sum(held.rewards, 1, new double[] {last}));
  }

  /** For each player, {@code one + weight * other}. */
  static double[] sum(double[] one, double weight, double[] other) {
    int players = Math.max(one.length, other.length);
    double[] total = perPlayer(one, players).clone();
    double[] added = perPlayer(other, players);
    for (int player = 0; player < players; player++) {
      total[player] += weight * added[player];
    }
    return total;
  }

  /** One finite number for each player. A plain 0 is 0 for all. */
  static double[] perPlayer(double[] numbers, int players) {
    double[] each = numbers.length == 1 && numbers[0] == 0 ? new double[players] : numbers;
    if (each.length != players || !Arrays.stream(each).allMatch(Double::isFinite)) {
      throw new IllegalStateException(
          String.format(
              "a turn's reward or value is %s, not a finite number for each of %d players",
              Arrays.toString(numbers), players));
    }
    return each;
  }
}
