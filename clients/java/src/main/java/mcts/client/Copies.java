package mcts.client;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import mcts.v1.Failure;
import mcts.v1.Job;
import mcts.v1.Jobs;
import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;
import mcts.v1.Trajectories;
import mcts.v1.Trajectory;

/**
 * Instances of a simulator for searches to run, in parallel. None of them may be the live one, whose
 * run a search would wreck. Keep them from one decision to the next, for one search at a time.
 */
public final class Copies implements AutoCloseable {
  final AtomicBoolean lent = new AtomicBoolean();
  final ExecutorService threads =
      Executors.newCachedThreadPool(
          work -> {
            Thread thread = new Thread(work, "mcts-copy");
            thread.setDaemon(true);
            return thread;
          });
  private final List<Copy> copies = new ArrayList<>();

  private Copies() {}

  /** Copies in this JVM, a thread each. They must share no state, with each other or a live run. */
  public static Copies of(Simulator... simulators) {
    Set<Simulator> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
    Copies made = new Copies();
    for (Simulator simulator : simulators) {
      if (!distinct.add(simulator)) {
        throw new IllegalArgumentException("each copy must be a separate simulator");
      }
      made.copies.add(new Follower(simulator));
    }
    return made.checked();
  }

  /**
   * Copies in child JVMs, for a simulator with static state such as an event list. Each has this
   * JVM's class path and properties, and calls the public constructor that takes these strings.
   */
  public static Copies inChildJvms(int count, Class<? extends Simulator> type, String... arguments) {
    Copies made = new Copies();
    for (int i = 0; i < count; i++) {
      made.copies.add(new ChildJvm(type, arguments));
    }
    return made.checked();
  }

  private Copies checked() {
    if (copies.isEmpty()) {
      throw new IllegalArgumentException("a search needs at least one copy");
    }
    return this;
  }

  public int size() {
    return copies.size();
  }

  /** Closes each simulator that is {@link AutoCloseable}, and ends the threads and child JVMs. */
  @Override
  public void close() {
    copies.forEach(Copy::close);
    threads.shutdownNow();
  }

  void abandon() {
    copies.parallelStream().forEach(Copy::abandon);
  }

  static SearchRequest failure(Throwable thrown) {
    Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
    return SearchRequest.newBuilder()
        .setFailure(Failure.newBuilder().setCause(cause.toString()))
        .build();
  }

  /** Answers {@code open} or {@code jobs}. What a simulator threw is the cause of the exception. */
  SearchRequest answer(SearchResponse question) throws ExecutionException, InterruptedException {
    List<Job> jobs = question.getJobs().getJobsList();
    Trajectory[] done = new Trajectory[jobs.size()];
    AtomicInteger next = new AtomicInteger();
    List<Future<SearchRequest>> futures = new ArrayList<>();
    for (Copy copy : copies) {
      futures.add(
          threads.submit(
              () -> question.hasOpen() ? copy.answer(question) : work(copy, jobs, next, done)));
    }
    SearchRequest first = futures.get(0).get();
    long steps = 0;
    for (Future<SearchRequest> future : futures) {
      SearchRequest answer = future.get();
      steps += answer.getOpening().getSteps();
      if (answer.hasFailure()) {
        return answer;
      } else if (!answer.getOpening().getTurnsList().equals(first.getOpening().getTurnsList())) {
        String cause = "two copies of the simulator differ, with the same seed and decisions";
        return failure(new IllegalStateException(cause));
      }
    }
    if (question.hasOpen()) {
      return first.toBuilder().setOpening(first.getOpening().toBuilder().setSteps(steps)).build();
    }
    return SearchRequest.newBuilder()
        .setTrajectories(Trajectories.newBuilder().addAllTrajectories(Arrays.asList(done)))
        .build();
  }

  /** Takes jobs a few at a time, so that runs of uneven length keep every copy busy. */
  private SearchRequest work(Copy copy, List<Job> jobs, AtomicInteger next, Trajectory[] done)
      throws Exception {
    int share = Math.max(1, size() == 1 ? jobs.size() : jobs.size() / (4 * size()));
    try {
      for (int at; (at = next.getAndAdd(share)) < jobs.size(); ) {
        List<Job> some = jobs.subList(at, Math.min(at + share, jobs.size()));
        SearchRequest answer =
            copy.answer(
                SearchResponse.newBuilder().setJobs(Jobs.newBuilder().addAllJobs(some)).build());
        if (answer.hasFailure()) {
          return answer;
        }
        for (Trajectory trajectory : answer.getTrajectories().getTrajectoriesList()) {
          done[at++] = trajectory;
        }
      }
      return SearchRequest.getDefaultInstance();
    } finally {
      next.set(jobs.size()); // after a failure, the other copies stop too
    }
  }
}
