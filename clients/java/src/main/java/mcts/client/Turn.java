package mcts.client;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import mcts.v1.Decision;

/**
 * A decision point. Actions and observations are JSON values: null, strings, numbers, booleans, and
 * lists and maps of those.
 */
public final class Turn {
  /** The legal actions. A turn without any only reports its reward. */
  public final List<Object> actions;

  /** Earned since the turn before. */
  public final double reward;

  /** What the decision-maker sees, or null. */
  public final Object observation;

  /** The simulator's own choice, which drives rollouts; or null if it has none. */
  public final Object scripted;

  public Turn(List<?> actions, double reward, Object observation, Object scripted) {
    this.actions = Collections.unmodifiableList(new ArrayList<Object>(actions));
    this.reward = reward;
    this.observation = observation;
    this.scripted = scripted;
  }

  /** The action that a search at this turn chose. */
  public Object chosen(Decision decision) {
    return actions.get(decision.getOptions(0).getIndex());
  }
}
