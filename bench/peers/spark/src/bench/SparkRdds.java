package bench;

import java.nio.file.Files;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** The file workloads on RDDs, with hand-written combiners. */
record SparkRdds(JavaSparkContext spark) {
    void addTo(Driver driver) {
        driver.chore("wordcount", "RDD", r -> Files.writeString(r.path("output"),
            aPartitionACore(r).mapPartitions(SparkRdds::countWords).reduce(WordCounts::addAll).text()));
        driver.chore("weather", "RDD", r -> Files.writeString(r.path("output"),
            Readings.text(aPartitionACore(r).mapPartitionsToPair(SparkRdds::readStations).reduceByKey(Readings::addAll).collectAsMap())));
        driver.chore("sort", "RDD", r ->
            spark.textFile(r.text("input")).mapToPair(line -> new Tuple2<>(line, true)).sortByKey().keys().saveAsTextFile(r.text("output")));
    }

    /** Leaves the combiners the least to send on. */
    private JavaRDD<String> aPartitionACore(Request request) {
        return spark.textFile(request.text("input"), Launch.CORES).coalesce(Launch.CORES);
    }

    private static Iterator<WordCounts> countWords(Iterator<String> lines) {
        WordCounts counts = new WordCounts();
        lines.forEachRemaining(counts::count);
        return List.of(counts).iterator();
    }

    private static Iterator<Tuple2<String, Readings>> readStations(Iterator<String> lines) {
        Map<String, Readings> stations = new HashMap<>();
        lines.forEachRemaining(line -> {
            int end = line.indexOf(';');
            long tenths = Math.round(Double.parseDouble(line.substring(end + 1)) * 10);
            stations.computeIfAbsent(line.substring(0, end), name -> new Readings()).add(tenths, tenths, tenths, 1);
        });
        return stations.entrySet().stream().map(e -> new Tuple2<>(e.getKey(), e.getValue())).iterator();
    }
}
