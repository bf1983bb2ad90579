// Re-exported here so that the 404 page keeps the dashboard's navigation.
export { default } from "../not-found.tsx";
