package bench;

import com.hazelcast.map.IMap;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** Fills a map in batches, several of which are under way at once. */
final class HazelcastLoader<K, V> implements AutoCloseable {
    private static final int BATCH = 10_000;
    private static final int IN_FLIGHT = 4;

    private final IMap<K, V> map;
    private final Queue<CompletableFuture<Void>> sent = new ArrayDeque<>();
    private Map<K, V> batch = new HashMap<>();

    HazelcastLoader(IMap<K, V> map) {
        this.map = map;
    }

    void put(K key, V value) {
        batch.put(key, value);
        if (batch.size() == BATCH) {
            send();
        }
    }

    private void send() {
        if (sent.size() == IN_FLIGHT) {
            sent.remove().join();
        }
        sent.add(map.setAllAsync(batch).toCompletableFuture());
        batch = new HashMap<>();
    }

    @Override
    public void close() {
        send();
        sent.forEach(CompletableFuture::join);
    }
}
