// A file heavy in templates: it reads orders from JSON, checks and groups them, and prints a report.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <algorithm>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <regex>
#include <vector>

struct Order {
  std::string customer;
  std::vector<double> prices;
  int priority;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, customer, prices, priority)

double totalOf(const Order &order) {
  double sum = std::accumulate(order.prices.begin(), order.prices.end(), 0.0);
  return sum > 1000 ? sum * 0.95 : sum;
}

std::vector<Order> readOrders(std::istream &input) {
  static const std::regex name("[A-Z][a-z]+( [A-Z][a-z]+)*");
  auto orders = nlohmann::json::parse(input).get<std::vector<Order>>();
  auto isOdd = [](const Order &order) { return !std::regex_match(order.customer, name); };
  orders.erase(std::remove_if(orders.begin(), orders.end(), isOdd), orders.end());
  std::stable_sort(orders.begin(), orders.end(), [](auto &left, auto &right) { return left.priority > right.priority; });
  return orders;
}

std::string reportOn(const std::vector<Order> &orders) {
  std::map<std::string, double> totals;
  for (const Order &order : orders) totals[order.customer] += totalOf(order);
  std::string report;
  for (auto &[customer, total] : totals) report += fmt::format("{:<24}{:>12.2f}\n", customer, total);
  return report + nlohmann::json(totals).dump(2);
}

int main() {
  try {
    std::cout << reportOn(readOrders(std::cin)) << '\n';
  } catch (const nlohmann::json::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
