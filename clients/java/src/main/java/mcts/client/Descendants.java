package mcts.client;

import java.util.stream.Stream;

/** What a process had started, at one moment. Java 8 cannot list that, so there it is nothing. */
final class Descendants {
  static final Descendants NONE = new Descendants(null);
  private static final String HANDLE = "java.lang.ProcessHandle";

  private final Object[] handles;

  private Descendants(Object parent) {
    Object stream = parent == null ? null : call(HANDLE, "descendants", parent);
    handles = stream == null ? new Object[0] : ((Stream<?>) stream).toArray();
  }

  static Descendants of(Process process) {
    return new Descendants(call("java.lang.Process", "toHandle", process));
  }

  static Descendants ofThisJvm() {
    return new Descendants(call(HANDLE, "current", null));
  }

  void kill() {
    for (Object handle : handles) {
      call(HANDLE, "destroyForcibly", handle);
    }
  }

  private static Object call(String type, String method, Object target) {
    try {
      return Class.forName(type).getMethod(method).invoke(target);
    } catch (ReflectiveOperationException java8) {
      return null;
    }
  }
}
