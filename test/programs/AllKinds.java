// Records every kind of field with awkward values, and some ordinary work, in several chunks.
// Usage: java AllKinds.java FILE

import java.nio.file.Path;
import java.util.TreeMap;
import jdk.jfr.*;

public class AllKinds {
  @Name("test.AllKinds")
  @Label("All Kinds")
  @Category({"Test Events", "Fields"})
  static class Kinds extends Event {
    byte aByte;
    short aShort;
    int anInt;
    long aLong;
    float aFloat;
    double aDouble;
    char aChar;
    boolean aBoolean;
    String text;
    Thread worker;
    Class<?> type;
    @Unsigned byte unsignedByte;
    @Unsigned int unsignedInt;
    @Unsigned long unsignedLong;
    @Timespan long nanos;
    @Timespan(Timespan.MILLISECONDS) int millis;
    @Timespan(Timespan.TICKS) long ticks;
    @Timestamp long instant;
    @DataAmount long bytes;
    @DataAmount(DataAmount.BITS) long bits;
    @DataAmount @Frequency long byteRate;
    @DataAmount(DataAmount.BITS) @Frequency long bitRate;
    @Frequency float hertz;
    @Percentage double share;
    @MemoryAddress long address;
  }

  static final long[] WHOLE = {
    0, 1, -1, 999, 1536, 1234567, 59_999_999_999L, 3_723_000_000_000L, 200_000_000_000_000L, Long.MAX_VALUE,
    Long.MIN_VALUE
  };
  static final double[] REAL = {
    0, 1, -0.0, 1e-3, 1e-4, 1234567, 1e7, 0.12345, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };
  static final String[] TEXTS = {null, "", "a\"b\\c/d", "two\nlines <&>'", "\u00e9\u20ac", "long enough to be pooled"};
  static final Class<?>[] TYPES = {null, int[][].class, String[].class, AllKinds.class};

  static void commitKinds() {
    for (int i = 0; i < WHOLE.length; i++) {
      Kinds event = new Kinds();
      event.begin();
      event.aByte = event.unsignedByte = (byte) WHOLE[i];
      event.aShort = (short) WHOLE[i];
      event.anInt = event.unsignedInt = event.millis = (int) WHOLE[i];
      event.aLong = event.unsignedLong = event.nanos = event.ticks = event.instant = event.address = WHOLE[i];
      event.bytes = event.bits = event.byteRate = event.bitRate = WHOLE[i];
      event.aFloat = event.hertz = (float) REAL[i];
      event.aDouble = event.share = REAL[i];
      event.aChar = (char) (i == 0 ? '"' : 0xe0 + i);
      event.aBoolean = i % 2 == 0;
      event.text = TEXTS[i % TEXTS.length];
      event.worker = i % 2 == 0 ? null : Thread.currentThread();
      event.type = TYPES[i % TYPES.length];
      event.commit();
    }
  }

  static int sortNumbers(double seconds) {
    TreeMap<Integer, String> map = new TreeMap<>();
    for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; ) {
      for (int i = 0; i < 10_000; i++) map.put(i * 7919 % 100_003, "v" + i);
    }
    return map.size();
  }

  public static void main(String[] arguments) throws Exception {
    try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
      // These are thousands of events that add no kind of value.
      for (String name : "ModuleExport ModuleRequire BooleanFlag GCPhaseParallel SystemProcess".split(" ")) {
        recording.disable("jdk." + name);
      }
      recording.disable("jdk.InitialEnvironmentVariable");
      recording.start();
      for (int chunk = 0; chunk < 2; chunk++) {
        commitKinds();
        Thread thread = new Thread(() -> sortNumbers(0.3), "sorter " + chunk);
        thread.start();
        thread.join();
        // A dump ends the chunk.
        recording.dump(Path.of(arguments[0]));
      }
    }
  }
}
