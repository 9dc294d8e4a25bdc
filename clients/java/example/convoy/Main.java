package convoy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.Locale;
import mcts.client.Advisor;
import mcts.client.Client;
import mcts.client.Copies;
import mcts.client.MctsException;
import mcts.client.Replay;
import mcts.v1.Compare;
import mcts.v1.Explain;
import mcts.v1.Options;
import mcts.v1.Report;

/** usage: java -jar convoy.jar HOST:PORT [SEED] */
public final class Main {
  private Main() {}

  public static void main(String[] words) throws IOException {
    if (words.length == 0) {
      System.err.println("usage: java -jar convoy.jar HOST:PORT [SEED]");
      System.exit(2);
    }
    long seed = words.length > 1 ? Long.parseUnsignedLong(words[1]) : 1;
    Options options = Options.newBuilder().setIterations(1000).setSeed(seed).build();
    try (Client client = new Client(words[0]);
        Copies copies = Copies.inChildJvms(2, Convoy.class);
        Advisor advisor = new Advisor(client, copies, seed, options)) {
      // The live run asks from inside its events, and waits while the copies are searched.
      Convoy live = new Convoy();
      live.run(
          seed,
          turn -> {
            Object action = advisor.choose(turn);
            double value = advisor.decision().getOptions(0).getMean();
            say("%s: %s, worth %.4f", turn.observation, action, value);
            return action;
          });
      say("%d trucks arrive (seed %s)", live.trucks(), Long.toUnsignedString(seed));

      Schedule.after(600, () -> new Raid(client, seed).sightRaiders(options));
      Schedule.run();

      Replay start = new Replay(copies, seed, Collections.emptyList());
      Options quick = options.toBuilder().setIterations(200).build();
      Explain explain = Explain.newBuilder().setReplications(300).build();
      save(client.explain(start, quick, explain), "report.html");
      Compare compare = Compare.newBuilder().setEpisodes(30).build();
      save(client.compare(start, quick, compare), "comparison.html");
    } catch (MctsException error) {
      System.err.println("Error: " + error.getMessage());
      System.exit(2);
    }
  }

  private static void save(Report report, String file) throws IOException {
    Files.write(Paths.get(file), report.getHtmlBytes().toByteArray());
    System.out.println(file + ": " + report.getFinding());
  }

  static void say(String format, Object... values) {
    System.out.printf(Locale.ROOT, "%6.0f s  ", Schedule.now());
    System.out.printf(Locale.ROOT, format + "%n", values);
  }
}
