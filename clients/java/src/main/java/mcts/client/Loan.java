package mcts.client;

import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import mcts.v1.DecisionServiceGrpc.DecisionServiceStub;
import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;
import mcts.v1.Start;
import mcts.v1.Stop;
import mcts.v1.Trajectory;

/**
 * One Search stream. The simulator runs in other threads, so that the caller hears of a dead server
 * or a hung simulator without waiting for a run to end.
 */
final class Loan implements StreamObserver<SearchResponse> {
  private static final int TURN = 5; // numbers for each turn of a trajectory

  private final Replay replay;
  private final BlockingQueue<Object> events = new LinkedBlockingQueue<>(); // responses, or an error
  private final Set<Long> sent = new HashSet<>(); // hashes of actions
  private final Semaphore idle = new Semaphore(1);
  private ClientCallStreamObserver<SearchRequest> requests;
  private boolean ended;

  /** What a simulator in this JVM threw. */
  volatile Throwable failure;

  Loan(Replay replay) {
    this.replay = replay;
  }

  /** Returns the last response. */
  SearchResponse converse(DecisionServiceStub stub, Start start) throws InterruptedException {
    if (replay.copies.lent.getAndSet(true)) {
      throw new IllegalStateException("these copies are in use by another search");
    }
    boolean answered = false;
    try {
      requests = (ClientCallStreamObserver<SearchRequest>) stub.search(this);
      send(SearchRequest.newBuilder().setStart(start).build());
      SearchResponse last = listen();
      answered = true;
      return last;
    } finally {
      end(answered);
    }
  }

  private SearchResponse listen() throws InterruptedException {
    SearchResponse last = null;
    while (true) {
      Object event = events.take();
      if (event == Status.OK && last != null) {
        return last;
      } else if (event instanceof Status) {
        throw ((Status) event).asRuntimeException();
      } else if (event instanceof Throwable) {
        Throwable error = (Throwable) event;
        throw Status.fromThrowable(error).asRuntimeException(Status.trailersFromThrowable(error));
      }
      SearchResponse response = (SearchResponse) event;
      if (response.hasOpen() || response.hasJobs()) {
        idle.acquire();
        replay.copies.threads.execute(() -> answer(response));
      } else if (!response.hasProgress()) {
        last = response;
      } else if (replay.watch.shouldStop(response.getProgress())) {
        send(SearchRequest.newBuilder().setStop(Stop.getDefaultInstance()).build());
      }
    }
  }

  private void answer(SearchResponse question) {
    SearchRequest answer;
    try {
      answer = withNewActionsOnly(checked(replay.copies.answer(question)));
    } catch (ExecutionException | InterruptedException thrown) {
      failure = thrown.getCause() != null ? thrown.getCause() : thrown;
      answer = Copies.failure(failure);
    } finally {
      idle.release();
    }
    send(answer);
  }

  /** The answer, or a failure if the copies have opened at another turn than a live run's. */
  private SearchRequest checked(SearchRequest answer) {
    if (replay.live == null || !answer.hasOpening()) {
      return answer;
    }
    mcts.v1.Turn reached = answer.getOpening().getTurns(0);
    if (reached.equals(replay.live)) {
      replay.live = null; // a search may open other runs too
      return answer;
    }
    return Copies.failure(
        new IllegalStateException(
            String.format(
                "the live run is not where its copies are: at step %d it has (%s), and they have"
                    + " (%s). Start the live run from the advisor's seed, ask at every decision,"
                    + " and take the action given or call overrule(action)",
                replay.start.getHistoryCount(),
                Recording.brief(replay.live),
                Recording.brief(reached))));
  }

  private SearchRequest withNewActionsOnly(SearchRequest answer) {
    if (!answer.hasTrajectories()) {
      return answer;
    }
    SearchRequest.Builder slim = answer.toBuilder();
    for (Trajectory.Builder each : slim.getTrajectoriesBuilder().getTrajectoriesBuilderList()) {
      int lastTurn = each.getTurnsCount() - TURN; // which begins with the hash of its actions
      if (each.getActionsCount() > 0 && !sent.add(each.getTurns(lastTurn))) {
        each.clearActions();
      }
    }
    return slim.build();
  }

  private synchronized void send(SearchRequest request) {
    if (!ended) {
      requests.onNext(request);
    }
  }

  private synchronized void end(boolean answered) {
    ended = true;
    if (requests != null && !answered) {
      requests.cancel("the caller has left", null);
    }
    if (idle.availablePermits() == 0 || failure != null) {
      replay.copies.abandon();
    }
    replay.copies.lent.set(false);
  }

  @Override
  public void onNext(SearchResponse response) {
    events.add(response);
  }

  @Override
  public void onError(Throwable error) {
    events.add(error);
  }

  @Override
  public void onCompleted() {
    events.add(Status.OK);
  }
}
