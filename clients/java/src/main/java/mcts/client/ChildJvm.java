package mcts.client;

import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import mcts.v1.SearchRequest;
import mcts.v1.SearchResponse;

/** A copy in a JVM of its own. The stream's messages cross its standard input and output. */
final class ChildJvm implements Copy {
  private static final int ATTEMPTS = 3; // at a question during which the JVM ends
  private static final int CLOSE_SECONDS = 10;
  private static volatile Follower follower; // in the child

  private final List<String> command = new ArrayList<>();
  private volatile Process process;
  private volatile Descendants started = Descendants.NONE; // by it, as of the latest open
  private SearchResponse opened; // the latest open, for a JVM that takes over

  ChildJvm(Class<? extends Simulator> type, String... arguments) {
    command.add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      if (option.matches("-(D(?!com\\.sun\\.management)|Xmx|Xss|-add-).*")) {
        command.add(option); // properties and sizes; an agent's port cannot be shared
      }
    }
    command.addAll(Arrays.asList("-XX:+DisplayVMOutputToStderr", "-XX:-UsePerfData"));
    command.addAll(Arrays.asList("-cp", System.getProperty("java.class.path")));
    command.addAll(Arrays.asList(ChildJvm.class.getName(), type.getName()));
    command.addAll(Arrays.asList(arguments));
  }

  /** A question can be asked twice, so a JVM that is killed costs nothing but time. */
  @Override
  public synchronized SearchRequest answer(SearchResponse question) throws Exception {
    opened = question.hasOpen() ? question : opened;
    for (int attempt = 1; ; attempt++) {
      Process child = process;
      boolean fresh = child == null || !child.isAlive();
      if (fresh) {
        started.kill();
        child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        process = child;
      }
      SearchRequest answer = fresh ? ask(child, opened) : null;
      if (!fresh || (question != opened && answer != null && !answer.hasFailure())) {
        answer = ask(child, question);
      }
      if (answer != null) {
        started = fresh || question.hasOpen() ? Descendants.of(child) : started;
        return answer;
      }
      int status = child.destroyForcibly().waitFor();
      started.kill();
      if (attempt == ATTEMPTS || process != child) { // if it was abandoned, nobody waits
        throw new IOException("its JVM ended, with status " + status);
      }
    }
  }

  /** The answer, or null if the JVM has ended. */
  private static SearchRequest ask(Process child, SearchResponse question) throws Exception {
    try {
      question.writeDelimitedTo(child.getOutputStream());
      child.getOutputStream().flush();
      SearchRequest answer = SearchRequest.parseDelimitedFrom(child.getInputStream());
      if (answer == null) {
        child.waitFor(); // for its own status
      }
      return answer;
    } catch (IOException broken) {
      return null;
    }
  }

  @Override
  public void abandon() {
    end(1);
  }

  @Override
  public void close() {
    end(CLOSE_SECONDS);
  }

  /** Gives the child some seconds to close its simulator, and then kills what is left. */
  private void end(int seconds) {
    Process child = process;
    process = null;
    if (child == null) {
      return;
    }
    Descendants latest = Descendants.of(child);
    try {
      child.getOutputStream().close();
      child.waitFor(seconds, TimeUnit.SECONDS);
    } catch (IOException ended) {
      // There is nobody to wait for.
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    child.destroyForcibly();
    latest.kill();
    started.kill();
  }

  /** The child. Its arguments are the simulator's class, and those of its constructor. */
  public static void main(String[] words) throws Exception {
    InputStream in = System.in;
    OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out));
    System.setIn(new ByteArrayInputStream(new byte[0]));
    System.setOut(System.err);
    BlockingQueue<SearchResponse> questions = new LinkedBlockingQueue<>();
    Runtime.getRuntime().addShutdownHook(new Thread(ChildJvm::cleanUp));
    Thread listener = new Thread(() -> listen(in, questions));
    listener.setDaemon(true);
    listener.start();
    while (true) {
      SearchResponse question = questions.take();
      SearchRequest answer;
      try {
        follower = follower != null ? follower : new Follower(construct(words));
        answer = follower.answer(question);
      } catch (Exception | Error thrown) {
        thrown.printStackTrace();
        answer = Copies.failure(thrown);
      }
      answer.writeDelimitedTo(out);
      out.flush();
    }
  }

  /** Ends this JVM with its parent, even if the simulator hangs. */
  private static void listen(InputStream in, BlockingQueue<SearchResponse> questions) {
    try {
      for (SearchResponse next; (next = SearchResponse.parseDelimitedFrom(in)) != null; ) {
        questions.put(next);
      }
    } catch (IOException | InterruptedException parentDied) {
      System.exit(1);
    }
    System.exit(0);
  }

  /** Runs as the child ends, whether its parent or its simulator asked for that. */
  private static void cleanUp() {
    Thread closing = new Thread(follower == null ? null : follower::close);
    closing.start();
    try {
      closing.join(TimeUnit.SECONDS.toMillis(CLOSE_SECONDS));
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    Descendants.ofThisJvm().kill();
  }

  private static Simulator construct(String[] words) throws ReflectiveOperationException {
    Object[] arguments = Arrays.copyOfRange(words, 1, words.length);
    Class<?>[] strings = new Class<?>[arguments.length];
    Arrays.fill(strings, String.class);
    return (Simulator) Class.forName(words[0]).getConstructor(strings).newInstance(arguments);
  }
}
