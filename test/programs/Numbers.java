// Numbers FILE: checks that each writer's test.Numbered events rise in the order of the file, and prints how many
// there are, and how many the recording calls lost.

import java.nio.file.Path;
import java.util.HashMap;
import jdk.jfr.consumer.RecordingFile;

public class Numbers {
  public static void main(String[] arguments) throws Exception {
    var last = new HashMap<Long, Long>();
    long found = 0;
    long lost = 0;
    try (var file = new RecordingFile(Path.of(arguments[0]))) {
      while (file.hasMoreEvents()) {
        var event = file.readEvent();
        String type = event.getEventType().getName();
        if (type.equals("jdk.DataLoss")) lost += event.getLong("events");
        if (!type.equals("test.Numbered")) continue;
        long number = event.getLong("number");
        Long before = last.put(event.getLong("writer"), number);
        if (before != null && before >= number) throw new AssertionError(before + " came before " + event);
        if (!event.getString("text").equals("0123456789")) throw new AssertionError(event);
        found++;
      }
    }
    System.out.println(found + " " + lost);
  }
}
