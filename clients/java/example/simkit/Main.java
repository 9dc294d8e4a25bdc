import java.io.IOException;
import java.util.Collections;
import java.util.Locale;
import mcts.client.Advisor;
import mcts.client.Client;
import mcts.client.Copies;
import mcts.client.Decider;
import mcts.client.Replay;
import mcts.client.Turn;
import mcts.v1.Check;
import mcts.v1.Options;

/** Checks the model, and prints each live run's cost under the script, a better rule and search. */
public final class Main {
  private static final double[] RATES = Dispatcher.RATES;

  private Main() {}

  /** usage: Main HOST:PORT LIVE-RUNS RUNS-A-DECISION */
  public static void main(String[] words) throws IOException {
    Options options = Options.newBuilder().setIterations(Long.parseLong(words[2])).build();
    Dispatcher live = new Dispatcher();
    Copies copies = Copies.inChildJvms(1, Dispatcher.class);
    try (Client client = new Client(words[0]);
        Advisor advisor = new Advisor(client, copies, 0, options)) {
      Replay start = new Replay(copies, 0, Collections.emptyList());
      System.out.println(client.check(start, Check.getDefaultInstance()).getFinding());
      System.out.println("shortest queue,shortest expected delay,search");
      for (long seed = 0; seed < Long.parseLong(words[1]); seed++) {
        advisor.restart(seed);
        System.out.printf(
            Locale.ROOT,
            "%f,%f,%f%n",
            cost(live, seed, turn -> turn.scripted),
            cost(live, seed, Main::shortestExpectedDelay),
            cost(live, seed, advisor));
      }
    }
  }

  private static double cost(Dispatcher model, long seed, Decider decider) {
    double[] earned = {0};
    Decider counting =
        turn -> {
          earned[0] += turn.reward;
          return decider.choose(turn);
        };
    model.run(seed, counting);
    return -earned[0];
  }

  private static Object shortestExpectedDelay(Turn turn) {
    int[] queues = (int[]) turn.observation;
    int best = 0;
    for (int i = 1; i < queues.length; i++) {
      best = (queues[i] + 1) / RATES[i] < (queues[best] + 1) / RATES[best] ? i : best;
    }
    return best;
  }
}
