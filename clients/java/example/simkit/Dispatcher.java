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
 * script joins the shortest queue. The cost is the hours that customers spend here.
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
    Arrays.stream(servers).forEach(server -> server.addPropertyChangeListener(change -> count()));
  }

  private static RandomVariate exponential(double rate) {
    return RandomVariateFactory.getInstance("Exponential", RandomNumberFactory.getInstance(), 1 / rate);
  }

  // The glue.
  private Decider decider;
  private double cost, present, countedTo;

  @Override
  public double run(long seed, Decider decider) {
    this.decider = decider;
    Schedule.stopAtTime(HOURS);
    Schedule.reset();
    cost = present = countedTo = 0;
    reseed(seed);
    Schedule.startSimulation();
    return -count();
  }

  @Override
  protected int getShortestQueue() {
    Turn turn = new Turn(Arrays.asList(0, 1, 2), -count(), queues(), super.getShortestQueue());
    cost = 0;
    return (Integer) decider.choose(turn.withTime(Schedule.getSimTime()));
  }

  @Override
  public void stop() {
    Schedule.stopSimulation();
  }

  @Override
  public void reseed(long seed) {
    redraw(arrivals, "Arrival", arrivals.getInterarrivalTimeGenerator(), 4 * seed, arrivals.getNumberArrivals() > 0);
    for (int i = 0; i < servers.length; i++) {
      redraw(servers[i], "EndService", servers[i].getServiceTimeGenerator(), 4 * seed + i + 1, queues()[i] > 0);
    }
  }

  /** An exponential time has no memory, so a fresh draw is as good as what is left of it. */
  private static void redraw(SimEntity entity, String event, RandomVariate time, long seed, boolean due) {
    time.getRandomNumber().setSeed(new SplittableRandom(seed).nextInt());
    entity.interrupt(event);
    if (due) entity.waitDelay(event, time.generate());
  }

  private int[] queues() {
    return Arrays.stream(servers).mapToInt(SimpleServer::getNumberInSystem).toArray();
  }

  private double count() {
    cost += present * (Schedule.getSimTime() - countedTo);
    countedTo = Schedule.getSimTime();
    present = Arrays.stream(queues()).sum();
    return cost;
  }
}
