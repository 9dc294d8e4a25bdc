package convoy;

import java.util.PriorityQueue;

/** The event list. It is static, as in many simulations, so a JVM can hold only one run. */
final class Schedule {
  private static final PriorityQueue<Event> events = new PriorityQueue<>();
  private static double now;
  private static boolean stopped;

  private Schedule() {}

  static void reset() {
    events.clear();
    now = 0;
    stopped = false;
  }

  static void stop() {
    stopped = true;
  }

  static double now() {
    return now;
  }

  static void after(double delay, Runnable action) {
    events.add(new Event(now + delay, action));
  }

  static void run() {
    for (Event event; !stopped && (event = events.poll()) != null; ) {
      now = event.time;
      event.action.run();
    }
  }

  private static final class Event implements Comparable<Event> {
    final double time;
    final Runnable action;

    Event(double time, Runnable action) {
      this.time = time;
      this.action = action;
    }

    @Override
    public int compareTo(Event other) {
      return Double.compare(time, other.time);
    }
  }
}
