package bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;

/**
 * Carries out and times the harness's requests, one a line. It neither repeats them nor judges their answers.
 * The operations and replies are described in driver.go.
 */
public final class Driver {
    public interface Work {
        Object answer(Request request) throws Exception;
    }

    public interface Chore {
        void run(Request request) throws Exception;
    }

    /** One call on one key, which gives a digest of what it has read. */
    public interface Call {
        long make(long key) throws Exception;
    }

    private final PrintStream replies = System.out;
    private final Map<String, Map<String, Work>> operations = new HashMap<>();

    /** Keeps standard output for the replies, so it must come before a peer starts to log. */
    public Driver() {
        System.setOut(System.err);
        work("ways", "", r -> String.join(",", operations.get(r.text("text")).keySet()));
    }

    /** Adds a way to do an operation. Of several, the harness finds the fastest. */
    public void work(String operation, String way, Work work) {
        operations.computeIfAbsent(operation, o -> new LinkedHashMap<>()).put(way, work);
    }

    public void chore(String operation, String way, Chore chore) {
        work(operation, way, r -> {
            chore.run(r);
            return "";
        });
    }

    public void call(String operation, String way, Call call) {
        work(operation, way, r -> Callers.run(r, call));
    }

    /** Says that this JVM is ready, and ends it when the harness closes its input. */
    public void serve(String version) throws IOException {
        replies.println("ok\t0\t" + version + " on Java " + Runtime.version());
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            replies.println(reply(new Request(line)));
        }
        Runtime.getRuntime().halt(0);
    }

    private String reply(Request request) {
        try {
            Map<String, Work> ways = operations.get(request.text("op"));
            Work work = ways.getOrDefault(request.text("way"), ways.values().iterator().next());
            long began = System.nanoTime();
            Object answer = work.answer(request);
            return "ok\t" + (System.nanoTime() - began) + "\t" + answer;
        } catch (Throwable failure) {
            failure.printStackTrace();
            return "error\t" + failure.toString().replaceAll("\\s+", " ");
        }
    }

    /** Gives a loader the ids from 0 until the request's count or span is reached, and returns how many it gave. */
    public static long feed(Request request, LongConsumer loader) {
        long count = request.number("count"), end = System.nanoTime() + request.number("span"), id = 0;
        while (id < count && (id % 1024 != 0 || System.nanoTime() < end)) {
            loader.accept(id++);
        }
        return id;
    }

    /** Spells the rows of an answer. */
    public static String rows(List<? extends List<?>> rows) {
        return rows.stream()
            .map(row -> row.stream().map(String::valueOf).collect(Collectors.joining(" ", "[", "]")))
            .collect(Collectors.joining(" ", "[", "]"));
    }
}
