"""Apache Spark as an engine. pyspark is imported only once there is data for it to read."""
