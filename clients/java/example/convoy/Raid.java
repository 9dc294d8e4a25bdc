package convoy;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import mcts.client.Client;
import mcts.v1.AllocateFiresRequest;
import mcts.v1.AllocateFiresResponse;
import mcts.v1.Choice;
import mcts.v1.DecideRequest;
import mcts.v1.DecideResponse;
import mcts.v1.Duel;
import mcts.v1.Options;
import mcts.v1.Order;
import mcts.v1.Pick;
import mcts.v1.Unit;

/**
 * Raiders attack the depot. The commander's opening orders come from Decide, on the scenario as XML.
 * In the firefight everyone's target comes from AllocateFires, which is asked again after each kill.
 */
final class Raid {
  private static final String[] GUARDS = {"Guard1", "Guard2", "Guard3"};
  private static final String[] RAIDERS = {"Gunner", "Rifleman"};
  private static final double[] RAIDER_RATES = {0.03, 0.01}; // kills a second
  private static final double GUARD_RATE = 0.02;

  private final Client client;
  private final SplittableRandom random;
  private final AllocateFiresRequest.Builder fight = AllocateFiresRequest.newBuilder();

  Raid(Client client, long seed) {
    this.client = client;
    random = new SplittableRandom(seed);
    Duel.Builder duel = fight.getDuelBuilder();
    for (String guard : GUARDS) {
      duel.addBlue(unit(guard, RAIDERS, GUARD_RATE));
    }
    for (int i = 0; i < RAIDERS.length; i++) {
      duel.addRed(unit(RAIDERS[i], GUARDS, RAIDER_RATES[i]));
    }
  }

  private static Unit unit(String id, String[] enemies, double rate) {
    Unit.Builder unit = Unit.newBuilder().setId(id);
    for (String enemy : enemies) {
      unit.addChoices(Choice.newBuilder().setId(enemy).putRates(enemy, rate));
    }
    return unit.build();
  }

  void sightRaiders(Options options) {
    DecideResponse answer =
        client.decide(
            DecideRequest.newBuilder()
                .setScenario(Client.document(scenario()))
                .setOrders("attack,hold") // all that these guards can obey
                .setOptions(options)
                .build());
    Main.say("raiders sighted; Decide expects a reward of %.4f", answer.getValue());
    for (Order order : answer.getOrdersList()) {
      Main.say("  %s: %s %s", order.getUnit(), order.getKind(), order.getTarget());
    }
    Schedule.after(60, this::allocate);
  }

  private void allocate() {
    AllocateFiresResponse answer = client.allocateFires(fight.build());
    List<Pick> guards = answer.getBlueList();
    if (guards.isEmpty() || answer.getRedCount() == 0) {
      Main.say("the %s win", guards.isEmpty() ? "raiders" : "guards");
      return;
    }
    Main.say(
        "AllocateFires: %s fires at %s; the guards win with probability %.4f",
        guards.get(0).getUnit(), guards.get(0).getChoice(), answer.getValue());
    double soonest = Double.POSITIVE_INFINITY;
    String victim = null;
    for (List<Pick> side : Arrays.asList(guards, answer.getRedList())) {
      for (Pick pick : side) {
        double delay = -Math.log(1 - random.nextDouble()) / rate(pick.getUnit());
        if (delay < soonest) {
          soonest = delay;
          victim = pick.getChoice();
        }
      }
    }
    String killed = victim;
    Schedule.after(soonest, () -> kill(killed));
  }

  private static double rate(String unit) {
    int raider = Arrays.asList(RAIDERS).indexOf(unit);
    return raider < 0 ? GUARD_RATE : RAIDER_RATES[raider];
  }

  private void kill(String unit) {
    Main.say("%s is killed", unit);
    fight.addDead(unit);
    allocate();
  }

  private static String scenario() {
    return String.join(
        "\n",
        "<DAFSScenario stopTime='300'>",
        "  <Side name='Blue'/> <Side name='Red'/> <PlatformType name='Soldier' value='1'/>",
        "  <SensorType name='Eyes' maxRange='800'/>",
        weapon("Carbine", GUARD_RATE),
        weapon("MachineGun", RAIDER_RATES[0]),
        weapon("Rifle", RAIDER_RATES[1]),
        mover("Guard", GUARDS.length, "Blue", 0, "Carbine"),
        mover(RAIDERS[0], 1, "Red", 390, "MachineGun"),
        mover(RAIDERS[1], 1, "Red", 350, "Rifle"),
        "</DAFSScenario>");
  }

  private static String weapon(String name, double rate) {
    return String.format(
        "  <MunitionType munition='%1$s' minRange='0' maxRange='400' load='100' period='5'/>%n"
            + "  <LinearKillProbability munitionType='%1$s' platformType='Soldier' minRange='0'"
            + " maxRange='400' minRangePK='%2$s' maxRangePK='%2$s'/>",
        name, 5 * rate);
  }

  private static String mover(String name, int count, String side, int x, String weapon) {
    return String.format(
        "  <Mover name='%s' type='Soldier' qty='%s' affiliation='%s' xLoc='%s' yLoc='0'"
            + " maxSpeed='1.5'><Sensor type='Eyes'/><Munition type='%s'/></Mover>",
        name, count, side, x, weapon);
  }
}
