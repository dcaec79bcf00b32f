// The same bursts as event_speed.cpp. Prints the nanoseconds an event of each of the last, without and with begin().

import jdk.jfr.Event;
import jdk.jfr.StackTrace;

public class EventSpeed {
  static final int BURST = 200_000;

  @StackTrace(false)
  static class Sample extends Event {
    long first;
    long second;
    String text;
  }

  static void emit(long count, boolean hasDuration) {
    var event = new Sample();
    if (hasDuration) event.begin();
    event.first = count;
    event.second = 2;
    event.text = "0123456789";
    event.commit();
  }

  static double burst(boolean hasDuration) throws InterruptedException {
    Thread.sleep(150);
    long start = System.nanoTime();
    for (long count = 0; count < BURST; count++) emit(count, hasDuration);
    return (System.nanoTime() - start) / (double) BURST;
  }

  public static void main(String[] arguments) throws InterruptedException {
    for (int round = -6; round < Integer.parseInt(arguments[0]); round++) {
      String line = burst(false) + " " + burst(true);
      if (round >= 0) System.out.println("burst " + line);
    }
  }
}
