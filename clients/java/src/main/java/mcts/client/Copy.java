package mcts.client;

import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;

/** One instance of a simulator, wherever it runs. */
interface Copy {
  /** Returns the opening for an {@code open}, or the trajectories for some {@code jobs}. */
  SearchRequest answer(SearchResponse question) throws Exception;

  /** Ends any work in hand. The copy can be opened again afterwards. */
  void abandon();

  /** Ends any work in hand, and closes the simulator if it is {@link AutoCloseable}. */
  void close();
}
