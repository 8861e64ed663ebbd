package bench;

import com.hazelcast.aggregation.Aggregator;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.HazelcastInstanceAware;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;

/** The code that runs on Hazelcast's members. */
final class HazelcastJobs {
    private HazelcastJobs() {}

    record CountWords(String file) implements Callable<String>, Serializable {
        @Override
        public String call() throws Exception {
            return new WordCounts().count(Files.readString(Path.of(file))).text();
        }
    }

    record Nap(long millis) implements Callable<Integer> {
        @Override
        public Integer call() throws InterruptedException {
            if (millis > 0) {
                Thread.sleep(millis);
            }
            return 1;
        }
    }

    static final class CustomerOf implements Callable<Long>, HazelcastInstanceAware {
        final long id;
        private HazelcastInstance member;

        CustomerOf(long id) {
            this.id = id;
        }

        @Override
        public void setHazelcastInstance(HazelcastInstance member) {
            this.member = member;
        }

        @Override
        public Long call() {
            return member.<Long, Sale>getMap(HazelcastDriver.SALES).get(id).customer;
        }
    }

    static final class SumByRegion implements Aggregator<Map.Entry<Long, Sale>, Totals> {
        private final Totals totals = new Totals();

        @Override
        public void accumulate(Map.Entry<Long, Sale> entry) {
            Sale sale = entry.getValue();
            totals.add(sale.region, sale.quantity);
        }

        @Override
        public void combine(Aggregator other) {
            totals.addAll(((SumByRegion) other).totals);
        }

        @Override
        public Totals aggregate() {
            return totals;
        }
    }
}
