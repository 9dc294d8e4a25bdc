package mcts.client;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.ChannelCredentials;
import io.grpc.ClientInterceptors;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import mcts.v1.AllocateFiresRequest;
import mcts.v1.AllocateFiresResponse;
import mcts.v1.Check;
import mcts.v1.Compare;
import mcts.v1.DecideRequest;
import mcts.v1.DecideResponse;
import mcts.v1.Decision;
import mcts.v1.DecisionServiceGrpc;
import mcts.v1.DecisionServiceGrpc.DecisionServiceBlockingStub;
import mcts.v1.Document;
import mcts.v1.Explain;
import mcts.v1.Options;
import mcts.v1.Report;
import mcts.v1.RunTaskRequest;
import mcts.v1.RunTaskResponse;
import mcts.v1.SearchResponse;
import mcts.v1.Start;

/**
 * A connection to {@code mcts serve}, which threads may share. Every call blocks until it has an
 * answer, or throws {@link MctsException}.
 */
public final class Client implements AutoCloseable {
  private static final int MOST_BYTES = 80 << 20; // of a request

  // gRPC repeats a call only until its first reply, and not when the server pushes back, which it
  // does for any call that it has begun work on.
  private static final Map<String, ?> RETRIES =
      ImmutableMap.of(
          "maxAttempts", 5.0,
          "initialBackoff", "0.2s",
          "maxBackoff", "2s",
          "backoffMultiplier", 2.0,
          "retryableStatusCodes", ImmutableList.of("UNAVAILABLE", "RESOURCE_EXHAUSTED"));
  private static final Map<String, ?> EVERY_METHOD =
      ImmutableMap.of(
          "name",
          ImmutableList.of(ImmutableMap.of("service", DecisionServiceGrpc.SERVICE_NAME)),
          "retryPolicy",
          RETRIES);

  private final String address;
  private final ManagedChannel connection;
  private final Channel channel;
  private volatile double timeout;

  /** Connects with any credentials in MCTS_TOKEN, MCTS_CA, MCTS_CLIENT_CERT and MCTS_CLIENT_KEY. */
  public Client(String address) throws IOException {
    this(
        address,
        System.getenv("MCTS_TOKEN"),
        System.getenv("MCTS_CA"),
        System.getenv("MCTS_CLIENT_CERT"),
        System.getenv("MCTS_CLIENT_KEY"));
  }

  /**
   * Connects to HOST:PORT. Any of the rest may be null. {@code ca} turns on TLS, and {@code cert}
   * and {@code key} (PKCS #8) identify this client; all three are paths of PEM files.
   */
  public Client(String address, String token, String ca, String cert, String key)
      throws IOException {
    HostAndPort parts = HostAndPort.fromString(address);
    if (!parts.hasPort()) {
      throw new IllegalArgumentException("an address is HOST:PORT, not " + address);
    }
    this.address = address;
    ChannelCredentials credentials = credentials(parts.getHost(), token, ca, cert, key);
    connection =
        Grpc.newChannelBuilderForAddress(parts.getHost(), parts.getPort(), credentials)
            .defaultServiceConfig(ImmutableMap.of("methodConfig", ImmutableList.of(EVERY_METHOD)))
            .disableServiceConfigLookUp()
            .enableRetry()
            .perRpcBufferLimit(MOST_BYTES)
            .retryBufferSize(2L * MOST_BYTES)
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .keepAliveTime(30, TimeUnit.SECONDS)
            .keepAliveTimeout(60, TimeUnit.SECONDS)
            .build();
    Metadata headers = new Metadata();
    if (given(token)) {
      headers.put(header("authorization"), "Bearer " + token.trim());
    }
    channel =
        ClientInterceptors.intercept(connection, MetadataUtils.newAttachHeadersInterceptor(headers));
  }

  /** A token never leaves this machine without TLS. */
  private static ChannelCredentials credentials(
      String host, String token, String ca, String cert, String key) throws IOException {
    if (given(cert) != given(key)) {
      throw new IllegalArgumentException("a client certificate and its key go together");
    }
    boolean loopback =
        InetAddresses.isInetAddress(host)
            ? InetAddresses.forString(host).isLoopbackAddress()
            : host.equalsIgnoreCase("localhost");
    if (!given(ca) && !given(cert) && (!given(token) || loopback)) {
      return InsecureChannelCredentials.create();
    }
    TlsChannelCredentials.Builder tls = TlsChannelCredentials.newBuilder();
    if (given(ca)) {
      tls.trustManager(new File(ca));
    }
    if (given(cert)) {
      tls.keyManager(new File(cert), new File(key));
    }
    return tls.build();
  }

  /** Gives each later call a deadline, before which the best answer so far is sent. 0 is none. */
  public void setTimeout(double seconds) {
    timeout = seconds;
  }

  /** A document with this text, such as a scenario. */
  public static Document document(String text) {
    return Document.newBuilder().setData(ByteString.copyFromUtf8(text)).build();
  }

  /** A document with a file's content, such as a grid of heights. */
  public static Document read(String path) throws IOException {
    ByteString data = ByteString.copyFrom(Files.readAllBytes(Paths.get(path)));
    return Document.newBuilder().setName(path).setData(data).build();
  }

  /** Orders for one side of a scenario. */
  public DecideResponse decide(DecideRequest request) {
    return call(stub -> stub.decide(request));
  }

  /** Fire allocation for a duel or a scenario. After a kill, ask again with the dead listed. */
  public AllocateFiresResponse allocateFires(AllocateFiresRequest request) {
    return call(stub -> stub.allocateFires(request));
  }

  /** Any task that the server has. */
  public RunTaskResponse runTask(RunTaskRequest request) {
    return call(stub -> stub.runTask(request));
  }

  /** What to do at a point of the caller's own simulator. {@link Turn#chosen} gives the action. */
  public Decision search(Replay replay, Options options) {
    return lend(replay, replay.start.clone().setOptions(options)).getDecision();
  }

  /** Which decisions of the run matter, and how much. */
  public Report explain(Replay replay, Options options, Explain how) {
    return lend(replay, replay.start.clone().setOptions(options).setExplain(how)).getReport();
  }

  /** How much search gains over the simulator's script. */
  public Report compare(Replay replay, Options options, Compare how) {
    return lend(replay, replay.start.clone().setOptions(options).setCompare(how)).getReport();
  }

  /** Whether the simulator repeats itself, and whether anything unseen outlives its reseed. */
  public Report check(Replay replay, Check how) {
    return lend(replay, replay.start.clone().setCheck(how)).getReport();
  }

  /** Hangs up, cancelling any calls in progress. */
  @Override
  public void close() {
    connection.shutdownNow();
  }

  private <T> T call(Function<DecisionServiceBlockingStub, T> method) {
    try {
      return method.apply(DecisionServiceGrpc.newBlockingStub(channel).withDeadline(deadline()));
    } catch (StatusRuntimeException error) {
      throw translated(error, null);
    }
  }

  private SearchResponse lend(Replay replay, Start.Builder start) {
    Loan loan = new Loan(replay);
    try {
      return loan.converse(
          DecisionServiceGrpc.newStub(channel).withDeadline(deadline()), start.build());
    } catch (StatusRuntimeException error) {
      throw translated(error, error.getStatus().getCode() == Status.Code.ABORTED ? loan.failure : null);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new MctsException(Status.Code.CANCELLED, "the thread was interrupted", interrupted);
    }
  }

  private Deadline deadline() {
    return timeout > 0 ? Deadline.after((long) (timeout * 1e9), TimeUnit.NANOSECONDS) : null;
  }

  private MctsException translated(StatusRuntimeException error, Throwable cause) {
    Status status = error.getStatus();
    Metadata trailers = error.getTrailers();
    String id = trailers == null ? null : trailers.get(header("x-request-id"));
    String message = address + ": " + status.getDescription();
    if (id != null) {
      message += " (request " + id + ")";
    } else if (status.getCode() == Status.Code.UNAVAILABLE) {
      message =
          String.format(
              "no answer from %s. Check that `mcts serve` is running there, and that both sides"
                  + " agree on TLS and certificates. (%s)",
              address, status.getCause() != null ? status.getCause() : status.getDescription());
    }
    return new MctsException(status.getCode(), message, cause != null ? cause : error);
  }

  private static Metadata.Key<String> header(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  private static boolean given(String text) {
    return text != null && !text.isEmpty();
  }
}
