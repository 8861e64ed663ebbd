package bench;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.explode;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.split;
import static org.apache.spark.sql.functions.sum;

import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** The file workloads on DataFrames. */
final class SparkFrames {
    private final SparkSession spark;

    SparkFrames(JavaSparkContext context) {
        spark = SparkSession.builder().config(context.getConf()).getOrCreate();
    }

    void addTo(Driver driver) {
        driver.chore("wordcount", "DataFrame", r -> Files.writeString(r.path("output"), countWords(r.text("input"))));
        driver.chore("weather", "DataFrame", r -> Files.writeString(r.path("output"), readStations(r.text("input"))));
        driver.chore("sort", "DataFrame", r -> spark.read().text(r.text("input")).sort("value").write().text(r.text("output")));
    }

    private String countWords(String file) {
        WordCounts counts = new WordCounts();
        spark.read().text(file).select(explode(split(col("value"), " ")).as("word")).groupBy("word").count()
            .collectAsList().forEach(row -> counts.add(row.getString(0), row.getLong(1)));
        return counts.text();
    }

    private String readStations(String file) {
        Map<String, Readings> stations = new HashMap<>();
        spark.read().schema("station STRING, degrees DOUBLE").option("sep", ";").csv(file)
            .selectExpr("station", "CAST(rint(degrees * 10) AS BIGINT) AS tenths")
            .groupBy("station").agg(min("tenths"), max("tenths"), sum("tenths"), count("tenths"))
            .collectAsList().forEach(row -> stations.put(row.getString(0),
                new Readings().add(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4))));
        return Readings.text(stations);
    }
}
