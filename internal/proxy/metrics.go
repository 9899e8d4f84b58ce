package proxy

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llm-hygiene/llm-hygiene/images"
)

const namespace = "llm_hygiene"

// The collectors belong to the process, so a reload does not reset them. Every
// label value comes from a fixed list in the code, never from a request.
var (
	requestsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "requests_total", Help: "Requests by how they ended.",
	}, []string{"provider", "dialect", "outcome", "reason"})
	findingsTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "findings_total", Help: "What each rule changed, or would have changed.",
	}, []string{"provider", "rule"})
	retriesTotal = prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "retries_total", Help: "Requests sent again after a rejection.",
	}, []string{"provider"})
	repairSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Namespace: namespace, Name: "repair_duration_seconds", Help: "Time spent checking and repairing one request.",
		Buckets: prometheus.ExponentialBuckets(0.000025, 4, 10),
	})

	collectors = []prometheus.Collector{
		requestsTotal, findingsTotal, retriesTotal, repairSeconds,
		gauge("in_flight_bytes", "Memory that request bodies hold.", func() float64 { return float64(budget.Used()) }),
		gauge("image_cache_bytes", "Size of the cache of resized images.",
			sumOver(func(f *images.Fitter) float64 { return float64(f.Stats().Bytes) })),
		counter("image_cache_hits_total", "Images answered from the cache.",
			sumOver(func(f *images.Fitter) float64 { return float64(f.Stats().Hits) })),
		counter("image_cache_misses_total", "Images that had to be decoded.",
			sumOver(func(f *images.Fitter) float64 { return float64(f.Stats().Misses) })),
		counter("capture_dropped_total", "Capture records that were not written.", sumOver((*captureFile).dropped)),
	}
)

func gauge(name, help string, value func() float64) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, value)
}

func counter(name, help string, value func() float64) prometheus.Collector {
	return prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, value)
}

// registerMetrics may be called by any number of handlers of one configuration.
func registerMetrics(registry *prometheus.Registry) error {
	if registry == nil {
		return nil
	}
	for _, collector := range collectors {
		err := registry.Register(collector)
		if _, again := errors.AsType[prometheus.AlreadyRegisteredError](err); err != nil && !again {
			return err
		}
	}
	return nil
}

func (x *exchange) count() {
	s, provider := &x.summary, x.target.Provider.Name
	requestsTotal.WithLabelValues(provider, s.dialect.String(), string(s.outcome), s.reason).Inc()
	for _, count := range s.counts {
		findingsTotal.WithLabelValues(provider, count.Rule).Add(float64(count.Count))
	}
	if x.retries > 0 {
		retriesTotal.WithLabelValues(provider).Add(float64(x.retries))
	}
	if x.spent > 0 {
		repairSeconds.Observe(x.spent.Seconds())
	}
}
