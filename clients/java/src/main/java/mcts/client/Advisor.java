package mcts.client;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import mcts.v1.Decision;
import mcts.v1.Options;

/**
 * Chooses a live run's actions, by having a server search copies of its simulator. It keeps the
 * history, and checks that the copies reach the turn that the live run is at.
 */
public final class Advisor implements Decider, AutoCloseable {
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int RUNS = 100; // at each decision, unless there is another budget

  private final Client client;
  private final Copies copies;
  private final Options options;
  private final List<String> history = new ArrayList<>(); // as JSON
  private final Deque<String> parts = new ArrayDeque<>(); // chosen, but not yet asked for
  private UnaryOperator<Replay> settings = UnaryOperator.identity();
  private Rewards rewards;
  private long seed;
  private Decision decision;

  /** Keeps a copy in a child JVM for each core. The live run starts from {@code seed}. */
  public Advisor(Client client, Class<? extends Simulator> type, long seed, Options options) {
    this(client, Copies.inChildJvms(CORES, type), seed, options);
  }

  /** Takes over these copies, and closes them with itself. */
  public Advisor(Client client, Copies copies, long seed, Options options) {
    this.client = client;
    this.copies = copies;
    Options.Builder filled = options.toBuilder();
    if (!options.hasIterations() && !options.hasSeconds() && !options.hasMaxNodes()) {
      filled.setIterations(RUNS);
    }
    this.options = filled.build();
    restart(seed);
  }

  /** Sets up each search, as in {@code advisor.with(replay -> replay.lookaheadTime(60))}. */
  public Advisor with(UnaryOperator<Replay> settings) {
    this.settings = settings;
    return this;
  }

  /** Advises another run, with the same copies. */
  public void restart(long seed) {
    this.seed = seed;
    history.clear();
    parts.clear();
    rewards = new Rewards();
    decision = null;
  }

  @Override
  public Object choose(Turn given) {
    Turn turn = rewards.decision(given);
    if (turn == null) {
      return null;
    }
    int index = turn.mover.getPending() && !parts.isEmpty() ? turn.indexOf(parts.remove()) : -1;
    if (index < 0) {
      parts.clear();
      index = turn.actions.size() > 1 ? search(turn) : 0;
    }
    history.add(Json.of(turn.actions.get(index)));
    return turn.actions.get(index);
  }

  /** Says that the live run takes this action, and not the one just chosen. */
  public void overrule(Object action) {
    if (history.isEmpty()) {
      throw new IllegalStateException("there is no choice to overrule: call choose first");
    }
    history.set(history.size() - 1, Json.of(action));
    parts.clear();
  }

  /** The evidence of the latest search, or null. */
  public Decision decision() {
    return decision;
  }

  /** Ends the copies. */
  @Override
  public void close() {
    copies.close();
  }

  private int search(Turn turn) {
    Replay replay = settings.apply(Replay.advising(copies, seed, history, turn.message()));
    // A seed for each step, so that the errors of one search are not those of the next.
    long searchSeed = (options.hasSeed() ? options.getSeed() : seed) * 1_000_003 + history.size();
    decision = client.search(replay, options.toBuilder().setSeed(searchSeed).build());
    parts.addAll(decision.getOptions(0).getPartsList());
    parts.poll();
    return decision.getOptions(0).getIndex();
  }
}
