name: dask
address: null  # the running scheduler, such as tcp://127.0.0.1:8786
timeout: 5  # seconds to wait for its answer
