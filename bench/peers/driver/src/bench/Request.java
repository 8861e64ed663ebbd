package bench;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A line from the harness: NAME=VALUE fields between tabs. See request in driver.go. */
public final class Request {
    private final Map<String, String> fields = new HashMap<>();

    Request(String line) {
        for (String field : line.split("\t")) {
            String[] parts = field.split("=", 2);
            fields.put(parts[0], parts[1]);
        }
    }

    public String text(String name) {
        return fields.get(name);
    }

    public long number(String name) {
        return Long.parseLong(text(name));
    }

    public Path path(String name) {
        return Path.of(text(name));
    }
}
