import java.util.Arrays;
import java.util.SplittableRandom;
import mcts.client.Decider;
import mcts.client.Reseedable;
import mcts.client.Stoppable;
import mcts.client.Turn;
import simkit.Schedule;
import simkit.SimEntity;
import simkit.examples.ArrivalProcess;
import simkit.examples.ShortestQueueDispatcher;
import simkit.examples.SimpleServer;
import simkit.random.RandomNumberFactory;
import simkit.random.RandomVariate;
import simkit.random.RandomVariateFactory;

/**
 * Takes over the decision of Simkit's own dispatcher, between one fast server and two slow ones. The
 * script joins the shortest queue. The cost is the hours that customers spend here, as sampled by
 * those who arrive.
 */
public class Dispatcher extends ShortestQueueDispatcher implements Reseedable, Stoppable {
  static final double[] RATES = {5, 1, 1};
  static final double ARRIVALS = 4, HOURS = 6;

  // The model. Each source of chance has its own stream, so that rival choices meet the same draws.
  private final ArrivalProcess arrivals = new ArrivalProcess(exponential(ARRIVALS));
  private final SimpleServer[] servers;

  public Dispatcher() {
    this(
        Arrays.stream(RATES)
            .mapToObj(rate -> new SimpleServer(1, exponential(rate)))
            .toArray(SimpleServer[]::new));
  }

  private Dispatcher(SimpleServer[] servers) {
    super(servers);
    this.servers = servers;
    arrivals.addSimEventListener(this);
  }

  private static RandomVariate exponential(double rate) {
    return RandomVariateFactory.getInstance("Exponential", RandomNumberFactory.getInstance(), 1 / rate);
  }

  // The glue.
  private Decider decider;

  public double run(long seed, Decider decider) {
    this.decider = decider;
    Schedule.stopAtTime(HOURS);
    Schedule.reset();
    reseed(seed);
    Schedule.startSimulation();
    return 0;
  }

  protected int getShortestQueue() {
    int[] queues = Arrays.stream(servers).mapToInt(SimpleServer::getNumberInSystem).toArray();
    double cost = Arrays.stream(queues).sum() / ARRIVALS;
    Turn turn = new Turn(Arrays.asList(0, 1, 2), -cost, queues, super.getShortestQueue());
    return (Integer) decider.choose(turn.withTime(Schedule.getSimTime()));
  }

  public void stop() {
    Schedule.stopSimulation();
  }

  public void reseed(long seed) {
    SplittableRandom seeds = new SplittableRandom(seed);
    redraw(arrivals, "Arrival", arrivals.getInterarrivalTimeGenerator(), seeds, arrivals.getNumberArrivals());
    for (SimpleServer s : servers) redraw(s, "EndService", s.getServiceTimeGenerator(), seeds, s.getNumberInSystem());
  }

  /** An exponential time has no memory, so a fresh draw is as good as what is left of it. */
  static void redraw(SimEntity entity, String event, RandomVariate time, SplittableRandom seeds, int due) {
    time.getRandomNumber().setSeed(seeds.nextInt());
    entity.interrupt(event);
    if (due > 0) entity.waitDelay(event, time.generate());
  }
}
