package convoy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import mcts.client.Decider;
import mcts.client.Reseedable;
import mcts.client.Stoppable;
import mcts.client.Turn;

/**
 * Six trucks drive three legs, and the road of each may hide an ambush. At a junction they take the
 * road, take a slow track, or first wait for a scout. The script always takes the road. The reward
 * is the trucks delivered, less one for each hour taken. All numbers are notional.
 */
public final class Convoy implements Reseedable, Stoppable {
  private static final double[] AMBUSH_CHANCE = {0.05, 0.4, 0.8};
  private static final double LOSS_CHANCE = 0.4; // of each truck in an ambush
  private static final double ROAD = 1200, TRACK = 4800, SCOUT = 900; // seconds

  private Decider decider;
  private SplittableRandom random;
  private int leg;
  private int trucks;
  private boolean ambush;
  private boolean scouted;
  private double lastDecision;

  @Override
  public double run(long seed, Decider decider) {
    this.decider = decider;
    random = new SplittableRandom(seed);
    leg = 0;
    trucks = 6;
    lastDecision = 0;
    Schedule.reset();
    Schedule.after(0, this::reachJunction);
    Schedule.run();
    return trucks + timeCost();
  }

  @Override
  public void reseed(long seed) {
    random = new SplittableRandom(seed);
    if (!scouted) {
      layAmbush(); // or the search would know what the commander does not
    }
  }

  @Override
  public void stop() {
    Schedule.stop();
  }

  int trucks() {
    return trucks;
  }

  private void layAmbush() {
    ambush = random.nextDouble() < AMBUSH_CHANCE[leg];
  }

  private void reachJunction() {
    scouted = false;
    layAmbush();
    decide();
  }

  private void decide() {
    List<String> actions = new ArrayList<>(Arrays.asList("road", "track"));
    if (!scouted) {
      actions.add("scout");
    }
    Map<String, Object> seen = new TreeMap<>();
    seen.put("leg", leg + 1);
    seen.put("trucks", trucks);
    seen.put("road", !scouted ? "unknown" : ambush ? "ambush" : "clear");
    Object action = decider.choose(new Turn(actions, timeCost(), seen, "road"));
    if (action.equals("scout")) {
      scouted = true;
      Schedule.after(SCOUT, this::decide);
    } else if (action.equals("track")) {
      Schedule.after(TRACK, this::finishLeg);
    } else {
      Schedule.after(ROAD / 2, this::passAmbushSite);
      Schedule.after(ROAD, this::finishLeg);
    }
  }

  private void passAmbushSite() {
    for (int exposed = ambush ? trucks : 0; exposed > 0; exposed--) {
      trucks -= random.nextDouble() < LOSS_CHANCE ? 1 : 0;
    }
  }

  private void finishLeg() {
    if (++leg < AMBUSH_CHANCE.length && trucks > 0) {
      Schedule.after(0, this::reachJunction);
    }
  }

  private double timeCost() {
    double hours = (Schedule.now() - lastDecision) / 3600;
    lastDecision = Schedule.now();
    return -hours;
  }
}
