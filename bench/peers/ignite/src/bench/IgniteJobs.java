package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.cache.Cache;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.IgniteException;
import org.apache.ignite.Ignition;
import org.apache.ignite.binary.BinaryField;
import org.apache.ignite.binary.BinaryObject;
import org.apache.ignite.binary.BinaryType;
import org.apache.ignite.cache.CachePeekMode;
import org.apache.ignite.cache.query.QueryCursor;
import org.apache.ignite.cache.query.ScanQuery;
import org.apache.ignite.compute.ComputeJob;
import org.apache.ignite.compute.ComputeJobResult;
import org.apache.ignite.compute.ComputeJobResultPolicy;
import org.apache.ignite.compute.ComputeTaskNoResultCache;
import org.apache.ignite.compute.ComputeTaskSplitAdapter;
import org.apache.ignite.lang.IgniteCallable;

/** The code that runs on Ignite's servers. */
final class IgniteJobs {
    private IgniteJobs() {}

    private static IgniteCache<Long, BinaryObject> sales() {
        return Ignition.ignite().cache(IgniteDriver.SALES).withKeepBinary();
    }

    static final class CountWords implements IgniteCallable<String> {
        private final String file;

        CountWords(String file) {
            this.file = file;
        }

        @Override
        public String call() throws Exception {
            return new WordCounts().count(Files.readString(Path.of(file))).text();
        }
    }

    static final class CustomerOf implements IgniteCallable<Long> {
        private final long id;

        CustomerOf(long id) {
            this.id = id;
        }

        @Override
        public Long call() {
            return sales().localPeek(id, CachePeekMode.PRIMARY).field("customer");
        }
    }

    static final class SumPartition implements IgniteCallable<Totals> {
        private final int partition;

        SumPartition(int partition) {
            this.partition = partition;
        }

        @Override
        public Totals call() {
            BinaryType type = Ignition.ignite().binary().type(Sale.class);
            BinaryField region = type.field("region"), quantity = type.field("quantity");
            Totals totals = new Totals();
            ScanQuery<Long, BinaryObject> scan = new ScanQuery<Long, BinaryObject>(partition).setLocal(true);
            try (QueryCursor<Cache.Entry<Long, BinaryObject>> entries = sales().query(scan)) {
                for (Cache.Entry<Long, BinaryObject> entry : entries) {
                    totals.add(region.<Integer>value(entry.getValue()), quantity.<Integer>value(entry.getValue()));
                }
            }
            return totals;
        }
    }

    /** Runs a number of jobs that sleep, and counts their results. */
    @ComputeTaskNoResultCache
    static final class Naps extends ComputeTaskSplitAdapter<Integer, Long> {
        private final long millis;
        private final AtomicLong done = new AtomicLong();

        Naps(long millis) {
            this.millis = millis;
        }

        @Override
        protected Collection<Nap> split(int nodes, Integer jobs) {
            return Stream.generate(() -> new Nap(millis)).limit(jobs).toList();
        }

        @Override
        public ComputeJobResultPolicy result(ComputeJobResult result, List<ComputeJobResult> earlier) {
            if (result.getException() == null) {
                done.addAndGet(result.<Integer>getData());
            }
            return super.result(result, earlier);
        }

        @Override
        public Long reduce(List<ComputeJobResult> none) {
            return done.get();
        }
    }

    static final class Nap implements ComputeJob {
        private final long millis;

        Nap(long millis) {
            this.millis = millis;
        }

        @Override
        public Integer execute() {
            try {
                if (millis > 0) {
                    Thread.sleep(millis);
                }
                return 1;
            } catch (InterruptedException e) {
                throw new IgniteException(e);
            }
        }

        @Override
        public void cancel() {}
    }
}
