package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** Makes numbered calls from several threads, as makeCalls in callers.go does from goroutines. */
final class Callers {
    private static final ExecutorService THREADS = Executors.newCachedThreadPool();

    private Callers() {}

    /** Returns the number of calls, their checksum, and the median time of one if there is one caller. */
    static String run(Request request, Driver.Call call) throws Exception {
        int callers = (int) request.number("callers");
        long first = request.number("first"), count = request.number("count");
        long stride = request.number("stride"), keys = request.number("keys");
        long end = System.nanoTime() + request.number("span");
        AtomicLong taken = new AtomicLong();
        List<Long> times = new ArrayList<>();
        Callable<Long> caller = () -> {
            long sum = 0, now = System.nanoTime();
            for (long i; (i = taken.getAndIncrement()) < count; ) {
                long key = (first + i) * stride % keys, began = now;
                sum += (2 * key + 1) * call.make(key);
                now = System.nanoTime();
                if (callers == 1) {
                    times.add(now - began);
                }
                if (now >= end) {
                    break;
                }
            }
            return sum;
        };
        long checksum = 0;
        for (Future<Long> sum : THREADS.invokeAll(Collections.nCopies(callers, caller))) {
            checksum += sum.get();
        }
        Collections.sort(times);
        return Math.min(taken.get(), count) + " " + checksum + " " + (times.isEmpty() ? 0 : times.get(times.size() / 2));
    }
}
