package mcts.client;

import mcts.v1.Progress;

/** Follows a search. */
public interface Watch {
  /** Is called up to five times a second. Returning true asks for the best answer so far. */
  boolean shouldStop(Progress progress);
}
