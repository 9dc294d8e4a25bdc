import convoy.Convoy;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import mcts.client.Decider;
import mcts.client.Turn;

/** Lends the convoy as a program, line by line. Give a real one a JSON library. */
public final class Lines implements Decider {
  private final Scanner input = new Scanner(System.in);
  private final Convoy convoy = new Convoy();
  private String command, argument;

  public static void main(String[] words) {
    Lines lines = new Lines();
    lines.read();
    while (true) {
      long seed = Long.parseLong(lines.argument);
      lines.command = "step";
      double last = lines.convoy.run(seed, lines);
      if (!lines.command.equals("reset")) {
        System.out.println("{\"actions\": [], \"reward\": " + last + "}");
        lines.read();
      }
    }
  }

  @Override
  public Object choose(Turn turn) {
    Map<?, ?> seen = (Map<?, ?>) turn.observation;
    System.out.println(
        "{\"actions\": " + quoted(turn.actions) + ", \"reward\": " + turn.reward
            + ", \"observation\": {\"leg\": " + seen.get("leg") + ", \"trucks\": " + seen.get("trucks")
            + ", \"road\": \"" + seen.get("road") + "\"}, \"default\": \"" + turn.scripted + "\"}");
    read();
    if (command.equals("reset")) {
      convoy.stop();
      return turn.scripted;
    }
    return argument;
  }

  /** Reads up to the next "step" or "reset". */
  private void read() {
    do {
      if (!input.hasNextLine()) {
        System.exit(0);
      }
      String[] words = input.nextLine().split("[{}\": ]+");
      command = words[1];
      argument = words[2];
      if (command.equals("reseed")) {
        convoy.reseed(Long.parseLong(argument));
      }
    } while (command.equals("reseed"));
  }

  private static String quoted(List<Object> names) {
    return names.toString().replaceAll("\\w+", "\"$0\"");
  }
}
