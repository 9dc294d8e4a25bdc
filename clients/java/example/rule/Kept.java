import convoy.Convoy;
import java.util.Map;
import java.util.Scanner;
import mcts.client.Decider;
import mcts.client.Turn;

/** Runs the convoy by the Rule.java that `mcts distil` wrote: no server, and no search. */
public final class Kept implements Decider {
  private double earned;

  @Override
  @SuppressWarnings("unchecked")
  public Object choose(Turn turn) {
    earned += turn.reward;
    return Rule.choose((Map<String, ?>) turn.observation, turn.actions, turn.scripted);
  }

  /** Prints the return of each seed that it reads. */
  public static void main(String[] words) {
    for (Scanner seeds = new Scanner(System.in); seeds.hasNextLong(); ) {
      Kept decider = new Kept();
      double last = new Convoy().run(seeds.nextLong(), decider);
      System.out.println(decider.earned + last);
    }
  }
}
