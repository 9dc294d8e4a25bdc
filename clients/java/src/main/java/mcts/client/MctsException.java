package mcts.client;

import io.grpc.Status;

/** A call that failed. If a simulator in this JVM threw, that is the cause. */
public final class MctsException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Status.Code code;

  MctsException(Status.Code code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** The gRPC status, such as INVALID_ARGUMENT for bad input or ABORTED for a faulty simulator. */
  public Status.Code getCode() {
    return code;
  }
}
