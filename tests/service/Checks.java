import java.io.File;
import java.util.Arrays;
import java.util.Collections;
import java.util.function.Supplier;
import mcts.client.*;
import mcts.v1.*;

/** Prints how the Java client fares in each case. usage: SERVER GUARDED VACANT KEYS TOKEN NOTES */
public class Checks {
  /** A sure 0.6 or a fair coin, with a fault on the 30th run or on seed 13. */
  public static class Gamble implements Simulator {
    final String fault;
    int runs;

    public Gamble(String fault) {
      this.fault = fault;
    }

    @Override
    public double run(long seed, Decider decider) throws Exception {
      System.out.print(fault.equals("exit") ? "chatter that must not garble the pipe\n" : "");
      int seen = fault.equals("drift") ? runs : 0;
      if (fault.equals("exit") && seed == 13) System.exit(7);
      if (++runs == 30) {
        if (fault.equals("throw")) throw new ArithmeticException("out of fuel");
        if (fault.equals("hang")) Thread.sleep(60_000);
      }
      Object action = decider.choose(new mcts.client.Turn(Arrays.asList("coin", "\"sûr\""), 0, seen, null));
      return action.equals("coin") ? new java.util.SplittableRandom(seed).nextInt(2) : 0.6;
    }
  }

  /** It starts a process, and notes that and its own closing in a folder. */
  public static class Starter extends Gamble implements AutoCloseable {
    final File note;

    public Starter(String fault, String folder) throws Exception {
      super(fault);
      note = new File(folder, new ProcessBuilder("sleep", "60").start().pid() + ".started");
      note.createNewFile();
    }

    @Override
    public void close() throws Exception {
      new File(note.getPath().replace(".started", ".closed")).createNewFile();
    }
  }

  static void check(String name, Supplier<Object> work) {
    try {
      System.out.println(name + ": " + work.get());
    } catch (MctsException error) {
      String cause = error.getCause().getClass().getSimpleName();
      System.out.println(name + ": " + error.getCode() + " " + cause + " " + error.getMessage());
    }
  }

  static Replay start(Copies copies) {
    return new Replay(copies, -1, Collections.emptyList());
  }

  public static void main(String[] words) throws Exception {
    Client client = new Client(words[0]);
    Options some = Options.newBuilder().setIterations(300).setSeed(-1).build();
    Options endless = Options.newBuilder().setIterations(100_000_000).build();
    Copies sound = Copies.of(new Gamble(""), new Gamble(""));
    check("choice", () -> client.search(start(sound), some).getOptions(0).getIndex());
    check("seed", () -> Long.toUnsignedString(client.search(start(sound), some).getSeed()));
    check("zero", () -> client.search(start(sound), some.toBuilder().setSeed(0).build()).getSeed());
    check("stop", () -> client.search(start(sound).watch(p -> true), endless).getCutoff());
    check("history", () -> client.search(new Replay(sound, 1, Arrays.asList("fly")), some));
    for (String fault : Arrays.asList("throw", "drift")) {
      check(fault, () -> client.search(start(Copies.of(new Gamble(fault))), some));
    }
    check("hang", () -> client.search(start(Copies.of(new Gamble("hang"))).patience(1), some));
    try (Copies child = Copies.inChildJvms(1, Gamble.class, "exit")) {
      check("exit", () -> client.search(new Replay(child, 13, Collections.emptyList()), some));
      Options few = Options.newBuilder().setIterations(5).build();
      check("again", () -> client.search(start(child), few).getIterations());
    }
    try (Copies child = Copies.inChildJvms(1, Starter.class, "hang", words[5])) {
      Options timed = Options.newBuilder().setSeconds(1).build();
      check("timed", () -> client.search(start(child), timed).getIterations() < 30);
      client.search(start(child), Options.newBuilder().setIterations(5).build());
    }
    DecideRequest bad = DecideRequest.newBuilder().setScenario(Client.document("<a>")).build();
    check("xml", () -> client.decide(bad));
    RunTaskRequest count = RunTaskRequest.newBuilder().setTask("count").setOptions(endless).build();
    client.setTimeout(1.5);
    check("deadline", () -> client.runTask(count).getCutoff());

    RunTaskRequest one = count.toBuilder().setOptions(some.toBuilder().setIterations(1)).build();
    Client vacant = new Client(words[2]);
    check("vacant", () -> vacant.runTask(one));
    String ca = words[3] + "/ca.pem", cert = words[3] + "/client.pem", key = words[3] + "/client.key";
    Client full = new Client(words[1], words[4], ca, cert, key);
    check("tls", () -> full.runTask(one).getResultJson());
    Client tokenless = new Client(words[1], null, ca, cert, key);
    check("tokenless", () -> tokenless.runTask(one));
    Client nameless = new Client(words[1], words[4], ca, null, null);
    check("nameless", () -> nameless.runTask(one));
  }
}
