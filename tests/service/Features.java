import java.util.*;
import mcts.client.*;
import mcts.client.Turn;
import mcts.v1.*;

/** A model with everything that a turn can hold. `Rich` in test_java.py is its twin. */
public class Features implements Restorable, Stoppable {
  long[] state; // the generator, the step and the clock
  boolean running, stopping;
  final int parts; // of a joint action

  public Features() { this(2); }
  Features(int parts) { this.parts = parts; }

  @Override
  public double[] returnRange() { return new double[] {-50, 50}; }

  @Override
  public double run(long seed, Decider decider) {
    if (running) throw new IllegalStateException("the last run was not ended cleanly");
    running = true;
    stopping = false;
    state = new long[3];
    reseed(seed);
    double won = 0;
    while (state[1] < 12 && !stopping) {
      Turn turn =
          new Turn(Arrays.asList(0, 1, 2), 0, new long[] {state[1]}, 0)
              .withRewards(won, -won)
              .withPlayer((int) state[1] / parts % 2)
              .withPending(state[1] % parts > 0)
              .withPriors(1, 3, 2)
              .withTime(state[2]);
      int action = (Integer) decider.choose(state[1] == 8 ? turn.withValue(1, -1) : turn);
      state[0] = state[0] * 16807 % 2147483647;
      won = action * (state[0] % 4 - 1);
      state[2] += state[1]++ % 2 * (1 + action);
    }
    decider.choose(Turn.report(0).withRewards(won, -won).withMeasures(Collections.singletonMap("clock", state[2])));
    running = false;
    return 0;
  }

  public void stop() { stopping = true; }
  public void reseed(long seed) { state[0] = seed % 2147483646 + 1; }
  public Object snapshot() { return state.clone(); }
  public void restore(Object snapshot) { state = ((long[]) snapshot).clone(); }
  public double discount() { return 0.5; }

  static void print(String name, Decision decision) {
    StringJoiner options = new StringJoiner(",", "[", "]");
    for (Option o : decision.getOptionsList()) {
      options.add("[" + o.getAction() + "," + o.getVisits() + "," + o.getMean() + "]");
    }
    System.out.println(name + ": " + options);
  }

  /** usage: SERVER */
  public static void main(String[] words) throws Exception {
    Client client = new Client(words[0]);
    Options options = Options.newBuilder().setIterations(150).setSeed(1).setBias(0.5).build();
    Copies here = Copies.of(new Features());
    List<Integer> history = Arrays.asList(1, 2);
    print("whole", client.search(new Replay(here, 5, history), options));
    print("timed", client.search(new Replay(here, 5, history).lookaheadTime(3), options));
    print("wide", client.search(new Replay(Copies.of(new Features(6)), 5, Collections.emptyList()), options));
    Replay start = new Replay(here, 5, Collections.emptyList());
    Options few = options.toBuilder().setIterations(16).build();
    Compare twice = Compare.newBuilder().setEpisodes(2).build();
    System.out.println("compared: " + client.compare(start, few, twice).getResultJson());
    System.out.println("check: " + client.check(start, Check.getDefaultInstance()).getFinding());

    Features inner = new Features();
    Simulator unstoppable = new Reseedable() {
      public double run(long seed, Decider decider) { return inner.run(seed, decider); }
      public void reseed(long seed) { inner.reseed(seed); }
    };
    try {
      client.search(new Replay(Copies.of(unstoppable), 5, history), options);
    } catch (MctsException error) {
      System.out.println("thrown: " + error.getMessage());
    }

    Advisor advisor = new Advisor(client, Copies.inChildJvms(1, Features.class), 5, options);
    List<Object> taken = new ArrayList<>();
    new Features().run(5, turn -> {
      if (taken.size() == 4) ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
      Object action = advisor.choose(turn);
      taken.add(action);
      return action;
    });
    System.out.println("advised: " + taken);
    advisor.restart(5);
    try {
      new Features().run(5, turn -> ((Integer) advisor.choose(turn) + 1) % 3);
    } catch (MctsException error) {
      System.out.println("astray: " + error.getMessage());
    }
    System.out.println("child: " + ProcessHandle.current().children().findFirst().get().pid());
    Runtime.getRuntime().halt(0); // as if it were killed
  }
}
