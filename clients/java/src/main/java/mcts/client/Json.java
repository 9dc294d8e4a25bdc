package mcts.client;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Writes JSON values, equal ones alike. Nothing in this client needs to read any. */
final class Json {
  private Json() {}

  static String of(Object value) {
    if (value == null || value instanceof Boolean || value instanceof Number) {
      return String.valueOf(value);
    }
    if (value instanceof CharSequence || value instanceof Enum) {
      return quoted(value.toString());
    }
    if (value instanceof List) {
      return "[" + String.join(",", each((List<?>) value)) + "]";
    }
    if (value.getClass().isArray()) {
      StringJoiner items = new StringJoiner(",", "[", "]");
      for (int i = 0; i < Array.getLength(value); i++) {
        items.add(of(Array.get(value, i)));
      }
      return items.toString();
    }
    if (value instanceof Map) {
      Map<String, Object> sorted = new TreeMap<>();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        sorted.put(String.valueOf(entry.getKey()), entry.getValue());
      }
      StringJoiner members = new StringJoiner(",", "{", "}");
      sorted.forEach((key, member) -> members.add(quoted(key) + ":" + of(member)));
      return members.toString();
    }
    throw new IllegalArgumentException(
        "actions and observations must be JSON values, not a " + value.getClass().getName());
  }

  static List<String> each(List<?> values) {
    List<String> texts = new ArrayList<>(values.size());
    for (Object value : values) {
      texts.add(of(value));
    }
    return texts;
  }

  /** A hash that is the same in every JVM, and never 0: FNV-1a. */
  static long hash(String text) {
    long hash = 0xCBF29CE484222325L;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * 0x100000001B3L;
    }
    return hash == 0 ? 1 : hash;
  }

  private static String quoted(String text) {
    StringBuilder out = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
      out.append(plain ? String.valueOf(c) : String.format("\\u%04x", (int) c));
    }
    return out.append('"').toString();
  }
}
